import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import msgpack

from simnas import Search
from tests.search.test_ask_tell import GRID, bowl


def stop_with(error):
    def objective(cell):
        raise error

    return objective


@pytest.mark.parametrize(
    ("error", "times", "state"),
    [(KeyboardInterrupt, 6, "complete"), (SystemExit, 2, "complete"), (SystemExit, 3, "failed")],
)
def test_only_repeated_deaths_fail_a_trial(error, times, state, tmp_path):
    path = tmp_path / "run.jsonl"
    for _ in range(times):
        with pytest.raises(error), Search(GRID, "rs", direction="maximize", journal=path) as search:
            search.run(stop_with(error), 3)
    search = Search(GRID, "rs", direction="maximize", journal=path)
    search.run(bowl, 3)
    assert [trial.state for trial in search.trials] == [state, "complete", "complete"]


def test_a_killed_loop_of_ask_and_tell_moves_on(tmp_path):
    asked = []
    for start in range(4):
        with Search(
            GRID, "rs", direction="maximize", journal=tmp_path / str(start) / "run.jsonl"
        ) as search:
            asked.append(search.ask().number)
            # A kill leaves the files as they are at this moment.
            shutil.copytree(
                tmp_path / str(start),
                tmp_path / str(start + 1),
                ignore=shutil.ignore_patterns("*.lock"),
            )
    assert asked == [0, 0, 0, 1]


def test_a_process_that_ends_in_good_order_is_no_death(tmp_path):
    path = tmp_path / "run.jsonl"
    with Search("201", "rs", journal=path) as search:
        search.ask()
    script = f"import simnas; search = simnas.Search('201', 'rs', journal={str(path)!r})\n"
    script += "assert search.ask().number == 0"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
    assert Search("201", "rs", journal=path).ask().deaths == 0


ASK_AND_GET = """
import os, sys, simnas
search = simnas.Search({"a": range(9)}, "rs", direction="maximize", journal=sys.argv[1])
print(search.ask().number, flush=True)
os.kill(os.getpid(), int(sys.argv[2]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it uses signals")
@pytest.mark.parametrize(("signal", "next_number"), [(15, 0), (9, 1)])
def test_sigterm_is_no_death_even_in_a_loop_of_ask_and_tell(signal, next_number, tmp_path):
    path = tmp_path / "run.jsonl"
    for _ in range(3):
        command = [sys.executable, "-c", ASK_AND_GET, path, str(signal)]
        done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
        assert (done.returncode, done.stdout.strip()) == (-signal, b"0")
    assert Search({"a": range(9)}, "rs", journal=path).ask().number == next_number


def test_the_deaths_that_release_0_2_0_counted_still_count(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_text(
        '{"event":"simnas journal","version":1,"id":"0f","space":"101","direction":"maximize"}\n'
        '{"event":"ask","trial":0,"cell":"input maxpool3x3 output | 0-1 1-2"}\n'
    )
    deaths = tmp_path / "run.jsonl.deaths"
    deaths.write_bytes(
        msgpack.encode({"version": 1, "content": {"search_id": "0f", "counts": {0: 2}}})
    )
    search = Search("101", "rs", journal=path)
    assert search.ask().number == 1
    assert "cut off three times" in search.trials[0].error
    assert not deaths.exists()
