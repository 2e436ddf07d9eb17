"""The whole command, with a script in the shell's language."""

import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from simnas import Int, Search, main, read_journal
from tests.manual import ROOT
from tests.search.executors.kinds import is_gone, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the script needs sh")

SCRIPT = """
echo "$SIMNAS_TRIAL" >> started
if [ -e "hang-$SIMNAS_TRIAL" ]; then echo $$ > pid.partial; mv pid.partial pid; exec sleep 600; fi
if [ -e "fail-$SIMNAS_TRIAL" ]; then echo "out of memory" >&2; exit 3; fi
for step in 1 2 3 4; do echo "{\\"step\\": $step, \\"loss\\": $(($1 + 4 - step))}"; done
if [ -e "kill-$SIMNAS_TRIAL" ]; then kill -9 "$(cat "kill-$SIMNAS_TRIAL")"; fi
"""


def arguments(options="", script="sh train.sh {x} {name}"):
    usual = "tune space.toml --minimize loss --algorithm rs --steps 4 --trials 8 --out out"
    return f"{usual} {options} -- {script}".split()


def states():
    return [trial.state for trial in read_journal("out/journal.jsonl").trials]


def wait_for_the_hanging_script(command):
    while not Path("pid").exists():
        assert command.poll() is None
        time.sleep(0.05)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("space.toml").write_text('x = {low = 1, high = 8}\nname = "=1+1 and more"')
    Path("train.sh").write_text(SCRIPT)


def test_a_search_stops_fails_retries_and_keeps_to_its_conditions(capsys, caplog):
    Path("fail-2").touch()
    assert main(arguments("--jobs 2 --stopper halving")) == 0
    assert set(states()) == {"complete", "stopped", "failed"}
    assert "exited with code 3. Its output ends:\n  | out of memory" in caplog.text

    Path("fail-2").unlink()
    assert main(arguments("--retry-failed --stopper none")) == 0
    assert "Its command: sh train.sh 1 '=1+1 and more'\n" in capsys.readouterr().out
    assert sorted(Path("started").read_text().split()) == list("012234567")
    with Path("out/trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["name"] for row in rows} == {"'=1+1 and more"}
    assert all(float(row["loss"]) == int(row["x"]) for row in rows if row["state"] == "complete")
    assert len(rows) == len(list(Path("out/logs").iterdir())) == 8

    changed = "sh train.sh {x} --fast"
    assert main(arguments(script=changed)) == 2
    assert "with the command sh train.sh '{x}' '{name}'" in capsys.readouterr().err
    assert main(arguments("--steps 5")) == 2
    assert main([word.replace("loss", "error") for word in arguments()]) == 2
    assert main(arguments("--accept-changes", changed)) == 0


def test_a_hint_leads_to_an_earlier_searchs_best_and_a_wrong_one_makes_no_folder():
    with Search({"x": Int(0, 9)}, "rs", direction="minimize", journal="old.jsonl") as earlier:
        earlier.run(lambda cell: abs(cell["x"] - 6), 10)
    assert main(arguments("--hint none.jsonl")) == 2
    assert not Path("out").exists()
    assert main(arguments("--hint old.jsonl --algorithm subo --trials 1")) == 0
    (trial,) = read_journal("out/journal.jsonl").trials
    assert abs(int(trial.cell.split()[0].removeprefix("x=")) - 6) <= 1


def test_a_front_is_printed_and_limits_may_change(capsys):
    aims = "--maximize gain --limit"
    Path("train.sh").write_text("""echo "{\\"loss\\": $1, \\"gain\\": $(($1 % 5))}"\n""")
    assert main(arguments(f"{aims} size<=0")) == 2
    assert "printed no 'size'. It printed only 'loss, gain'" in capsys.readouterr().err
    assert states() == ["failed"]

    with Path("train.sh").open("a") as script:
        script.write("""echo "{\\"size\\": $1}"\n""")
    assert main(arguments(f"{aims} size>=3 --retry-failed")) == 0
    printed = capsys.readouterr().out.splitlines()
    assert [line.split()[4:6] for line in printed if "  on the front" in line] == [
        ["3", "3"],
        ["4", "4"],
    ]

    assert main(arguments(f"{aims} size>=9")) == 0
    assert "with size 8 < 9.\nNearest cell: x=8" in capsys.readouterr().out
    swapped = ["tune", "--maximize", "gain", *arguments()[1:]]
    assert main(swapped) == 2
    assert "with --minimize loss --maximize gain" in capsys.readouterr().err


def test_a_broken_command_can_be_mended_in_the_same_folder(capsys):
    assert main(arguments("--trials 2", "sh typo.sh {x}")) == 2
    assert "every trial failed" in capsys.readouterr().err
    assert main(arguments("--trials 2 --stopper none")) == 0
    assert states() == ["complete"] * 2


def test_two_commands_share_a_folder_and_a_budget():
    Path("hang-0").touch()
    options = arguments("--trials 4 --stopper none --shared")
    with subprocess.Popen([sys.executable, "-m", "simnas", *options]) as first:
        try:
            wait_for_the_hanging_script(first)
            assert main(arguments("--shared", "sh train.sh {x} --fast")) == 2
            # The first command is killed once the second has started all the other trials.
            Path("hang-0").unlink()
            Path("kill-3").write_text(str(first.pid))
            assert main(options) == 0
        finally:
            first.kill()
    assert main(options) == 0
    assert Path("started").read_text().split() == list("01230")
    assert states() == ["complete"] * 4


@pytest.mark.parametrize(
    "wrong",
    [
        arguments(script="sh train.sh {y}"),
        arguments(script="no-such-program"),
        arguments("--stopper soon"),
        arguments("--algorithm best"),
        arguments("--limit size<2"),
        arguments("--maximize gain --algorithm ls"),
    ],
)
def test_bad_input_is_refused_before_a_folder_is_made(wrong):
    assert main(wrong) == 2
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_script_and_loses_no_trial(name):
    Path("hang-2").touch()
    options = arguments("--trials 4 --stopper none")
    with subprocess.Popen(
        [sys.executable, "-m", "simnas", *options],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as command:
        wait_for_the_hanging_script(command)
        os.kill(command.pid, getattr(signal, name))
    wait_until(lambda: is_gone(int(Path("pid").read_text())))
    if name != "SIGKILL":
        assert command.returncode == 130
        assert Path("out/trials.csv").exists()
        assert Path("out/report.html").exists()
        return
    Path("hang-2").unlink()
    assert main(options) == 0
    assert Path("started").read_text().split() == list("01223")
    assert states() == ["complete"] * 4
