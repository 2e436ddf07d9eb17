import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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
    assert not list(tmp_path.glob("*.deaths"))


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
    assert not list(tmp_path.glob("*.deaths"))
