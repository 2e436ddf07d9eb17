"""`compare` on functions: regret, failures, and when stored runs are made again."""

from math import nan

import numpy as np
import pytest
from scipy.stats import gmean

from simnas import CategoricalSpace, FunctionBenchmark, InputError, compare, load_results
from simnas.support.users_code import load_object

SPACE = CategoricalSpace({"x": list(range(10)), "y": list(range(10))})
QUICK = {"queries": 12, "seeds": 4, "jobs": 1}


def bowl(cell):
    return 5 + (cell["x"] - 7) ** 2 + (cell["y"] - 2) ** 2


def minimised(objective, **options):
    return FunctionBenchmark(SPACE, objective, direction="minimize", **options)


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_regret_is_the_distance_from_the_optimum(direction, sign):
    bench = FunctionBenchmark(
        SPACE, lambda cell: sign * bowl(cell), direction=direction, optimum=sign * 5, tolerance=0.5
    )
    results = compare(bench, ["rs"], **QUICK | {"queries": 50, "seeds": 8})
    expected = np.array([bowl(SPACE.cell(text)) - 5 for text in results.runs["cell"]])
    assert expected.min() == 0 < expected.max()
    assert results.runs["regret"].tolist() == expected.tolist()
    assert results.summary["regret"].item() == pytest.approx(gmean(np.maximum(expected, 0.5)))


def test_the_function_is_called_once_for_each_query():
    calls = []
    results = compare(minimised(lambda cell: calls.append(cell) or 1.0), ["rs", "ls"], **QUICK)
    assert len(calls) == 2 * 4 * 12
    assert "regret" not in results.runs
    with pytest.raises(InputError, match="give FunctionBenchmark the optimum"):
        results.to_latex("regret")


def test_errors_and_nan_are_failed_trainings(caplog):
    def fragile(cell):
        return nan if cell["y"] == 2 else bowl(cell) + 0 / (cell["x"] != 7)

    runs = compare(minimised(fragile, optimum=5), ["rs"], **QUICK | {"queries": 100}).runs
    assert (set(runs["queries"]), set(runs["regret"])) == ({100}, {2})
    assert "fragile counts as a failed training" in caplog.text


@pytest.mark.parametrize(("optimum", "is_beaten"), [(5, False), (50, True)])
def test_a_wrong_optimum_is_warned_of(optimum, is_beaten, caplog):
    compare(minimised(bowl, optimum=optimum), ["rs"], **QUICK)
    assert ("did better than its optimum" in caplog.text) == is_beaten


def test_runs_that_beat_the_optimum_do_not_tie():
    results = compare(minimised(bowl, optimum=1e6), ["rs"], queries=2, seeds=5, jobs=1)
    values = results.runs["value"]
    expected = gmean((values - values.min()).clip(lower=1e-6))
    assert results.summary["regret"].item() == pytest.approx(expected)


def test_a_run_without_a_result_counts_as_the_worst():
    bench = minimised(lambda cell: cell["x"] if cell["y"] < 5 else nan, optimum=-1)
    results = compare(bench, ["rs"], queries=1, seeds=10, jobs=1)
    regrets = results.runs["regret"]
    assert regrets.isna().any()
    assert results.summary["regret"].item() == pytest.approx(gmean(regrets.fillna(regrets.max())))


def test_the_report_shows_regret_and_an_edit_reruns(tmp_path):
    file, out = tmp_path / "mine.py", tmp_path / "out"
    for least in (1, 2):
        file.write_text(f"def flat(cell):\n    return {least}\n")
        bench = minimised(load_object(f"{file}:flat"), optimum=0)
        compare(bench, ["rs"], out=out, **QUICK)
        assert set(load_results(out).runs["regret"]) == {least}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "the function flat" in page
    assert "a regret of 2" in page
    assert "Rank in the table" not in page
    assert {"figure_regret.png", "table_regret.tex"} < {path.name for path in out.iterdir()}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space": {"x": [1, 2]}}, "ParameterSpace"),
        ({"objective": 3}, "function of a cell"),
        ({"direction": "down"}, "direction"),
        ({"optimum": nan}, "finite number"),
        ({"tolerance": 0}, "above 0"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        FunctionBenchmark(**{"space": SPACE, "objective": bowl, "direction": "minimize"} | changes)
