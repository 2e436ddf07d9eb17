"""What the frame and the terminal say of a front that was worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from simnas import Float, InputError, Int, Search, main, read_journal
from simnas.reports.search_page.hypervolume import hypervolume_of
from simnas.reports.search_page.terminal import summary

OBJECTIVES = {"accuracy": "maximize", "latency": "minimize"}
# Trial 1 is beaten by trial 2, and trial 3 would beat all if it were not too large.
RESULTS = [(90, 30, 4), (70, 20, 3), (80, 10, 5), (99, 1, 9), (85, 20, 2)]


def searched(most=5, results=RESULTS, journal=None, objectives=OBJECTIVES):
    limits = {"size": (None, most)}
    space = {"x": Int(0, 99)}
    with Search(space, "rs", objectives=objectives, limits=limits, journal=journal) as search:
        for result in results:
            search.tell(search.ask(), dict(zip([*OBJECTIVES, "size"], result, strict=True)))
        search.fail(search.ask(), "out of memory")
    return search


def test_the_frame_has_the_verdicts_and_exact_times(tmp_path):
    frame = searched(journal=tmp_path / "j").to_frame()
    pd.testing.assert_frame_equal(frame, read_journal(tmp_path / "j").to_frame())
    assert frame["within_limits"].tolist() == [True, True, True, False, True, pd.NA]
    assert frame["on_front"].tolist() == [True, False, True, False, True, False]
    assert all(time.nanosecond == time.microsecond % 1000 == 0 for time in frame["ended"])


@pytest.mark.filterwarnings("error")
def test_the_table_lists_the_front_first_and_whole_numbers_once():
    lines = summary(searched().snapshot(), 20).splitlines()
    assert lines[4].split()[:5] == ["number", "state", "accuracy", "latency", "size"]
    assert [line.split()[0] for line in lines[6:12]] == list("042135")
    assert "over a limit" in lines[10]
    assert "The highest accuracy within the limits is 90, from trial 0." in lines


def test_the_hypervolume_is_the_area_under_the_staircase():
    found = hypervolume_of(searched().snapshot())
    assert found.reference == pytest.approx({"accuracy": 68, "latency": 32})
    areas = [22 * 2, 22 * 2 + 2 * 10, *[22 * 2 + 12 * 20] * 2, *[22 * 2 + 17 * 10 + 12 * 10] * 2]
    assert found.shares == pytest.approx(np.array(areas) / 22**2)


def test_a_diverged_trial_does_not_move_the_reference_point():
    found = hypervolume_of(searched(results=[*RESULTS, (-1e9, 15, 1)]).snapshot())
    assert found.reference == pytest.approx({"accuracy": 68, "latency": 32})


def test_the_nearest_is_shown_if_nothing_fits(tmp_path, capsys):
    searched(most=1, journal=tmp_path / "journal.jsonl")
    assert main(["show", str(tmp_path), "--importance", "sise"]) == 2
    assert main(["show", str(tmp_path), "--importance", "size"]) == 0
    assert "The nearest is trial 4, with size 2 > 1." in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text()
    assert "The cell nearest to the limits" in page
    assert "Importance for size" in page
    assert "The best cell" not in page


def test_importance_is_given_for_any_metric():
    search = Search({"a": Float(0, 1), "b": Float(0, 1)}, "rs", objectives={"loss": "minimize"})
    search.run(lambda cell: {"loss": cell["a"], "size": cell["b"], "note": "text"}, 20)
    assert search.importance("size")["b"] > 0.9
    with pytest.raises(InputError, match="size"):
        search.importance("note")
