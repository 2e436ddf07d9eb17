"""What a search's report says at its top, and how it is kept fresh."""

import html
import re
import sys
from itertools import count
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from simnas import Float, Int, Search, main
from simnas.commands.live_report import LiveReport
from simnas.reports.search_page.page import write_search_report
from tests.search.executors.kinds import wait_until


def top_of(search, folder):
    write_search_report(search.snapshot(), path := folder / "report.html")
    page = path.read_text("utf-8")
    return html.unescape(re.sub("<[^>]*>", " ", page[page.index("<h1") : page.index('"explorer"')]))


def told(values):
    search = Search({"x": Float(0, 1)}, "rs", direction="minimize")
    for value in values:
        search.tell(search.ask(), value)
    return search


@pytest.mark.parametrize(
    ("values", "answer"),
    [
        ([3, 2, 1], "It is too early to say."),
        (range(20, 0, -1), "Yes. The last 5 trials have gained 5 in value."),
        ([9] * 6 + [1] + [5] * 13, "No. The last 13 trials have gained nothing."),
        ([9] * 6 + [1] * 13 + [0.99], "Hardly. The last 5 trials have gained 0.01 in value."),
    ],
)
def test_it_says_whether_the_search_still_improves(values, answer, tmp_path):
    assert answer in top_of(told(values), tmp_path)


def test_it_says_what_runs_and_what_stopping_saved(tmp_path):
    search = Search({"x": Float(0, 1)}, "rs", direction="minimize", steps=10, stopper="median")
    search.run(lambda cell: (cell["x"] + 1 / step for step in range(1, 11)), 20)
    saved = 200 - sum(trial.step for trial in search.trials)
    assert saved > 0
    assert f"About {saved} of 200 steps ({saved / 200:.0%})" in top_of(search, tmp_path)
    search.report(search.ask(), 1, 0.0)
    search.ask()
    assert "Trials 20 (at step 1), 21." in top_of(search, tmp_path)


def test_confirmed_cells_lead_with_their_intervals(tmp_path):
    search, seen = Search({"x": Int(1, 3)}, "rs", direction="minimize"), set()

    def lucky_once(cell):
        is_lucky = cell["x"] == 3 and 3 not in seen
        seen.add(cell["x"])
        return 0 if is_lucky else cell["x"]

    search.run(lucky_once, 3)
    search.confirm(lucky_once, top=2, repeats=2)
    top = top_of(search, tmp_path)
    assert "a mean of 1 over 2 (95%: 1 to 1)" in top
    assert re.search(r"The best cell by its repeats.*In full: +x=1", top, re.DOTALL)


def test_it_advises_on_ends_that_matter_and_can_move(tmp_path):
    space = {"rate": Float(1e-4, 1e-2, log=True), "dropout": Float(0, 0.5), "idle": Float(1, 2)}
    search = Search(space, direction="maximize")
    search.run(lambda cell: np.log(cell["rate"]) - 8 * cell["dropout"], 25)
    top = top_of(search, tmp_path)
    assert re.findall(r"have (\w+) at or near its (\w+) end, ([\d.]+)\.", top) == [
        ("rate", "upper", "0.01")
    ]


@pytest.mark.parametrize("seed", range(3))
def test_it_names_what_failures_share_and_sees_nothing_in_noise(seed, tmp_path):
    space, rng = (
        {"x": Float(0, 1), "n": Int(1, 9), "kind": list("abcd")},
        np.random.default_rng(seed),
    )

    def top(fails):
        search = Search(space, "rs", direction="minimize", seed=seed)
        search.run(lambda cell: np.nan if fails(cell) else rng.random(), 60)
        return top_of(search, tmp_path)

    assert "failures have kind = c. No other trial" in top(lambda cell: cell["kind"] == "c")
    assert "failures have n ≥ 7." in top(lambda cell: cell["n"] > 6)
    assert "Select them" not in top(lambda cell: rng.random() < 0.2)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert 'class="shares"' not in page and "There is none to show" in page


def test_only_work_that_comes_again_lengthens_the_pause_of_a_watched_report(tmp_path, monkeypatch):
    report, pauses = LiveReport(tmp_path / "journal.jsonl", tmp_path), []
    monkeypatch.setattr("simnas.commands.live_report.process_time", count(step=10).__next__)
    monkeypatch.setattr(report, "refresh", lambda: monkeypatch.setitem(sys.modules, "late", sys))
    report.watch(SimpleNamespace(wait=lambda pause: pauses.append(pause) or len(pauses) == 3))
    assert pauses == [2, 2, 300]


def test_a_watched_report_outlasts_a_time_in_which_it_cannot_be_written(tmp_path, caplog):
    journal, report, done = tmp_path / "journal.jsonl", tmp_path / "report.html", Event()
    report.write_text("mine")
    with Search({"x": Float(0, 1)}, "rs", direction="minimize", journal=journal) as search:
        (watching := Thread(target=LiveReport(journal, tmp_path).watch, args=[done])).start()
        try:
            wait_until(lambda: "is not an output of simnas" in caplog.text)
            assert report.read_text() == "mine"
            search.tell(search.ask(), 0.125)
            report.unlink()
            wait_until(report.exists)
        finally:
            done.set()
            watching.join()
    assert "The lowest value is 0.125" in report.read_text("utf-8")


def test_tune_refreshes_the_report_while_it_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text("x = {low = 1, high = 99}")
    # The second trial ends only once the report shows the first, with its masked command.
    Path("train.py").write_text(
        "import os, pathlib, time\n"
        "report = pathlib.Path('out/report.html')\n"
        "while os.environ['SIMNAS_TRIAL'] == '1' and not (\n"
        "    report.exists() and '--token &#39;***&#39;' in report.read_text('utf-8')):\n"
        "    time.sleep(0.1)\n"
        "print('loss: 1')"
    )
    before = set(psutil.Process().children())
    options = "tune space.toml --minimize loss --trials 2 --out out --timeout 90 --"
    assert (
        main([*options.split(), sys.executable, "train.py", "{x}", "--token", "s3cr3t-t0ken"]) == 0
    )
    page = Path("out/report.html").read_text("utf-8")
    assert "2 complete" in page and "s3cr3t" not in page
    assert not [
        each
        for each in set(psutil.Process().children()) - before
        if "report" in str(each.cmdline())
    ]
