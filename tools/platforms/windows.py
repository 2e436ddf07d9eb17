"""Check the parts of simnas that depend on the system: processes, locks and open files.

On Windows, run `python -m tools.platforms.windows [CHECK ...]` in a clone. On Linux,
`tools.platforms.wine` does that under Wine.
"""

import argparse
import os
import platform
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread, Timer
from typing import Any

import psutil

from simnas import Float, Search, current_trial, read_journal
from simnas.support.files import replacing

_SPACE = {"rate": Float(0, 1)}
_STEPS = 3
_TIMEOUT = 10
_VARIABLES = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

# Trial 1 fails, and trial 2 hangs after it has noted its process's number.
_SCRIPT = """\
import json, os, pathlib, sys, time
trial, rate = int(sys.argv[1]), float(sys.argv[2])
if trial == 1:
    sys.exit(3)
if trial == 2:
    pathlib.Path("hung").write_text(str(os.getpid()))
    time.sleep(600)
for step in (1, 2, 3):
    print(json.dumps({"step": step, "loss": rate + 1 / step}))
"""
_INTERRUPTED = "from tools.platforms.windows import interrupt_own_run; interrupt_own_run()"
_SHARER = "from tools.platforms.windows import share; share()"


def curve(cell: Any) -> Iterator[float]:
    for step in range(1, _STEPS + 1):
        time.sleep(0.1)
        yield cell["rate"] + 1 / step


def new_search(folder: Path, shared: bool = False) -> Search:
    options: dict[str, Any] = {"steps": _STEPS, "stopper": None, "shared": shared}
    return Search(_SPACE, direction="minimize", journal=folder / "journal.jsonl", **options)


def start_python(folder: Path, *words: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, *words], cwd=folder, env=_VARIABLES)


def run_simnas(folder: Path, *words: str) -> None:
    code = start_python(folder, "-m", "simnas", *words).wait()
    assert code == 0, f"the command exited with code {code}"


def check_journal(folder: Path, count: int, errors: dict[int | None, str]) -> None:
    """Check that just those trials have failed, in those words, and that all others are right."""
    journal = read_journal(folder / "journal.jsonl")
    assert (len(journal.trials), len(journal.pending)) == (count, 0), journal.trials
    for trial in journal.trials:
        if trial.number in errors:
            assert errors[trial.number] in str(trial.error), trial
        else:
            rate = float(trial.cell.removeprefix("rate="))
            assert trial.value == rate + 1 / _STEPS, trial


def main_command(folder: Path) -> None:
    """Draw a figure from two seeds, in two processes."""
    run_simnas(
        folder, "--seeds=2", "--jobs=2", "--queries=40", "--algorithms=suals-wa,re", "--out=."
    )
    assert list(folder.glob("*.png")) and (folder / "report.html").exists()


def workers(folder: Path) -> None:
    """Train in two workers, of which one crashes and one hangs with a child."""

    def objective(cell: Any) -> Iterator[float]:
        trial = current_trial()
        assert trial is not None
        if trial.number == 1:
            os._exit(3)
        if trial.number == 2:
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            (folder / "hung").write_text(str(child.pid))
            child.wait()
        yield from curve(cell)

    with new_search(folder) as search:
        search.run(objective, queries=8, jobs=2, timeout=_TIMEOUT)
    check_journal(folder, 8, {1: "exited with code 3", 2: "past the timeout"})
    assert not psutil.pid_exists(int((folder / "hung").read_text())), "a child is left"


def tune(folder: Path) -> None:
    """Tune a script that also fails and hangs, and then resume."""
    (folder / "train.py").write_text(_SCRIPT)
    (folder / "space.toml").write_text("rate = {low = 0.0, high = 1.0}\n")
    options = ["--minimize=loss", "--jobs=2", "--stopper=none", f"--timeout={_TIMEOUT}"]
    script = ["--", sys.executable, "train.py", "{trial}", "{rate}"]
    for trials in (6, 8):
        run_simnas(
            folder, "tune", "space.toml", "--out=a b", f"--trials={trials}", *options, *script
        )
        check_journal(folder / "a b", trials, {1: "exited with code 3", 2: "past the timeout"})
    assert (folder / "a b/report.html").exists()
    assert not psutil.pid_exists(int((folder / "hung").read_text())), "a script is left"


def hang_once(cell: Any) -> Iterator[float]:
    if not Path("hung").exists():
        Path("hung").touch()
        time.sleep(600)
    yield from curve(cell)


def share() -> None:
    with new_search(Path(), shared=True) as search:
        search.run(hang_once, queries=30)


def shared_search(folder: Path) -> None:
    """Share a search among three processes, and kill one in the middle of a trial."""
    with ExitStack() as stack:

        def start() -> subprocess.Popen[bytes]:
            process = stack.enter_context(start_python(folder, "-c", _SHARER))
            stack.callback(process.kill)
            return process

        victim = start()
        while not (folder / "hung").exists():
            assert victim.poll() is None, "the first process has ended by itself"
            time.sleep(0.1)
        others = [start(), start()]
        while not read_journal(folder / "journal.jsonl").trials:
            assert all(other.poll() is None for other in others), "a process has ended early"
            time.sleep(0.5)
        victim.kill()
        assert [other.wait(300) for other in others] == [0, 0]
    check_journal(folder, 30, {})


def interrupt_own_run() -> None:
    """Press Ctrl-C in this process's console, once both of its workers are training."""
    if sys.platform != "win32":
        raise OSError("only Windows has such consoles")

    def objective(cell: Any) -> float:
        Path(f"{os.getpid()}.training").touch()
        time.sleep(600)
        return 0

    def press() -> None:
        while len(list(Path().glob("*.training"))) < 2:
            time.sleep(0.1)
        os.kill(0, signal.CTRL_C_EVENT)

    Thread(target=press, daemon=True).start()
    with suppress(KeyboardInterrupt), new_search(Path()) as search:
        search.run(objective, queries=2, jobs=2)


def ctrl_c(folder: Path) -> None:
    """Interrupt a run with two workers. Windows sends Ctrl-C to all processes of a console."""
    if sys.platform != "win32":
        raise OSError("only Windows has such consoles")
    ended = subprocess.run(
        [sys.executable, "-c", _INTERRUPTED],
        cwd=folder,
        env=_VARIABLES,
        input="",
        capture_output=True,
        text=True,
        timeout=180,
        creationflags=subprocess.CREATE_NO_WINDOW,  # This gives it a console of its own.
    )
    assert ended.returncode == 0 and "Traceback" not in ended.stderr, ended.stderr
    assert len(read_journal(folder / "journal.jsonl").pending) == 2
    assert not any(psutil.pid_exists(int(path.stem)) for path in folder.glob("*.training"))


def closing(folder: Path) -> None:
    """Close two sharers in turn. The second takes over a trial, and no lease is left."""
    with new_search(folder, shared=True) as staying:
        with new_search(folder, shared=True) as leaving:
            left = leaving.ask()
        taken = staying.ask()
        assert taken.number == left.number
        staying.tell(taken, taken.cell["rate"] + 1 / _STEPS)
    assert not list(folder.glob("*.sharers/*.joined"))
    with new_search(folder) as alone:
        alone.run(curve, queries=3)
    check_journal(folder, 3, {})


def watched_closing(folder: Path) -> None:
    """Close a sharer just as another process looks at its heartbeat."""
    search = new_search(folder, shared=True)
    (record,) = folder.glob("*.sharers/*.joined")
    with record.open("rb"):
        search.close()
    new_search(folder).close()  # This is refused if the lease is still held.


def watched_output(folder: Path) -> None:
    """Replace a report that another program has open for a moment, as a virus scanner does."""
    report = folder / "report.html"
    report.write_text("old")
    Timer(0.3, report.open().close).start()
    with replacing(report) as temporary:
        temporary.write_text("new")
    assert report.read_text() == "new"


CHECKS = {
    check.__name__: check
    for check in (
        closing,
        watched_closing,
        watched_output,
        workers,
        ctrl_c,
        tune,
        shared_search,
        main_command,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)} (all)")
    names = parser.parse_args().checks or CHECKS
    print(f"Python {platform.python_version()} on {sys.platform}")
    failures = 0
    for name in names:
        try:
            # Windows refuses to delete an open file, so the cleaning up is part of each check.
            with TemporaryDirectory() as folder:
                CHECKS[name](Path(folder))
        except Exception:
            failures += 1
            print(f"{traceback.format_exc()}{name}: FAILED")
        else:
            print(f"{name}: passed")
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())
