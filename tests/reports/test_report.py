import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from simnas import get_space
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.experiments.store import Store
from simnas.reports import folder
from simnas.reports.outcomes import outcomes_of
from simnas.reports.parts import RankDiagram
from simnas.reports.rank_diagram import alike_groups
from simnas.reports.significance import critical_difference, differences, friedman_p, quartiles
from simnas.search.budget import Budget
from tests.test_run_all import rows, run


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_keeps_a_file_name_as_text(tmp_path):
    name = "<script>$x_{{7*7}}$.csv"
    lines = (f"{cell},{sum(cell.picks) / 24}" for cell in get_space("201").cells())
    (tmp_path / name).write_text("\n".join(["architecture,valid", *lines]))
    options = (
        "--bench",
        201,
        "--seeds",
        4,
        "--jobs",
        1,
        "--queries",
        30,
        "--out",
        tmp_path / "out",
    )
    assert run(*options, "--data", tmp_path / name) == 0
    page = Page(tmp_path / "out/report.html")
    assert "script" not in page.tags
    assert len(page.links) == 2
    assert all(link.startswith("data:image/png") for link in page.links)
    for text in (name, "Cohen's d", "Corrected p", "exploration = ", "numba"):
        assert text in page.text


def test_our_algorithms_stay_out_of_the_papers_figures(tmp_path, builtin):
    assert run("--algorithms", "subo,ls", "--seeds", 2, "--jobs", 1, "--out", tmp_path) == 0
    assert [path.name for path in tmp_path.glob("*.png")] == ["figure_ours.png"]


@pytest.mark.parametrize(
    ("study", "table", "count"), [("few-shot", "few_shot", 3), ("ablation", "ablation", 28)]
)
def test_a_study_runs_and_redraws(tmp_path, study, table, count):
    assert run("--bench", 301, "--study", study, "--seeds", 2, "--jobs", 1, "--out", tmp_path) == 0
    first = rows(tmp_path / f"{table}.csv")
    (tmp_path / f"{table}.csv").unlink()
    assert run("--redraw", "--out", tmp_path) == 0
    assert rows(tmp_path / f"{table}.csv") == first
    assert len(first) == count
    assert "simulated" in Page(tmp_path / "report.html").text


@pytest.mark.parametrize(("bench", "figure"), [(101, 17), (301, 18)])
def test_curves_mark_where_half_of_their_runs_have_ended(tmp_path, monkeypatch, bench, figure):
    charts = []

    def note(chart, stem):
        charts.append(chart)
        stem.with_suffix(".png").touch()

    monkeypatch.setattr(folder, "draw", note)
    options = ("--bench", bench, "--figures", figure, "--algorithms", "ls", "--seeds", 3)
    assert run(*options, "--jobs", 1, "--out", tmp_path) == 0
    (chart,) = charts
    (series,) = chart.panels[0].series
    _, median, _ = sorted(float(row["seconds"]) for row in rows(tmp_path / "runs.csv"))
    # Runs on 101 all last to their limit in seconds, but those on 301 stop after 150 queries.
    assert series.half_ended == (pytest.approx(median, rel=1e-4) if bench == 301 else None)
    assert any("carried forward" in note for note in chart.notes) == (bench == 301)


def test_paying_for_repeats_finds_the_same_cells_later(builtin):
    free, paid = (
        run_search(
            builtin, Configuration("re", pays_repeats=pays), Budget(queries=150), 0
        ).incumbents
        for pays in (False, True)
    )
    assert [best.valid for best in paid] == [best.valid for best in free[: len(paid)]]
    assert paid[-1].queries > free[len(paid) - 1].queries


def test_comparisons_match_a_worked_example():
    """Student's sleep data: Welch's test gives p = 0.0794, and the interval 1.58 ± 1.785."""
    first = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
    second = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
    (alone,) = differences([(first, second)])
    assert (*alone.size, alone.effect, alone.p) == pytest.approx(
        (1.58, 1.7855, 0.8322, 0.0794), abs=1e-4
    )
    corrected, _, constant = differences(
        [(first, second), (first, first), (np.ones(3), np.ones(3))]
    )
    assert corrected.p == pytest.approx(alone.p * 2 * (1 + 1 / 2))
    assert np.isnan(constant.p)


def test_welchs_test_and_its_correction_equal_scipys():
    rng = np.random.default_rng(0)
    pairs = [(rng.normal(size=3 + n), rng.normal(n % 4, 1 + n, 20)) for n in range(12)]
    tests = [stats.ttest_ind(*pair, equal_var=False) for pair in pairs]
    corrected = stats.false_discovery_control([test.pvalue for test in tests], method="by")
    ours = differences(pairs)
    assert [result.p for result in ours] == pytest.approx(corrected)
    assert [sum(result.size) for result in ours] == pytest.approx(
        [test.confidence_interval().high for test in tests]
    )


def test_quartiles_equal_numpys():
    values = np.random.default_rng(0).normal(size=(9, 9))
    values[np.triu_indices(9, 1)] = np.nan  # The columns keep from nine values down to one.
    assert quartiles(values) == pytest.approx(np.nanquantile(values, [0.25, 0.75], axis=0))


def test_the_papers_report_waits_for_neither_pandas_nor_scipys_statistics(tmp_path):
    assert run("--figures", 17, "--seeds", 2, "--jobs", 1, "--out", tmp_path) == 0
    program = (
        "import sys; from simnas.run_all import main;"
        f"main(['--redraw', '--out', {str(tmp_path)!r}]);"
        "print('Loaded:', sorted({'matplotlib', 'pandas', 'scipy.stats'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8")
    assert "Loaded: ['matplotlib']" in printed


def test_correlations_are_shown_before_half_of_the_runs_have_one(tmp_path):
    options = ("--figures", 15, "--algorithms", "suade-wa", "--seeds", 60, "--jobs", 1)
    assert run(*options, "--out", tmp_path) == 0
    store = Store(tmp_path)
    (outcome,) = outcomes_of(store, store.plan())
    firsts = np.array(
        [
            next(
                (point for point in found.checkpoints if not np.isnan(point.kendall)), [np.inf] * 5
            )
            for found in outcome.runs(Configuration("suade-wa"))
        ]
    )
    queries, seconds = firsts.T[:2]
    start = next(row for row in rows(tmp_path / "figure_15.csv") if row["panel"] == "Kendall")
    assert np.sort(seconds)[9] <= float(start["x"]) < np.median(seconds)
    assert 10 <= round(60 * float(start["share_of_runs"])) <= (seconds <= float(start["x"])).sum()
    caption = Page(tmp_path / "report.html").text
    assert f"has trained {np.median(queries):.0f} cells with SuADE-WA" in caption


def test_the_critical_difference_is_demsars():
    """Demšar (2006) compares 4 methods on 14 data sets, and has 1.25 at the 5% level."""
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)
    # Three methods in the same order on five tables give a statistic of 10, with 2 degrees.
    assert friedman_p(np.tile([[1.0], [2], [3]], 5)) == pytest.approx(np.exp(-5))
    assert np.isnan(friedman_p(np.full((3, 5), 2.0)))


def test_a_bar_joins_each_largest_group_of_alike_methods():
    places = dict(zip("abcde", (1.0, 1.5, 2.0, 2.6, 4.9), strict=True))
    assert alike_groups(RankDiagram(places, 1.2)) == [(1.0, 2.0), (1.5, 2.6)]
