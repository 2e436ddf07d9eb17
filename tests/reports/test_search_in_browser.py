"""A search's report in a real browser. What it selects is checked against the search's frame."""

from itertools import pairwise
from math import log10

import pytest

from simnas import Float, Int, Search, main
from tests.browser import Report, chromium
from tests.reports.test_search_front import OBJECTIVES, searched
from tests.search.executors.kinds import wait_until

ODD = "</script><img src=x onerror=alert(1)><a href='x'>a</a>%{x}$\\frac{$\x1b[31m"
SPACE = {
    "rate": Float(1e-5, 0.1, log=True),
    "layers": Int(1, 8),
    "kind": ["<b>a</b>", "plain", ODD],
    "momentum": Float(0, 1, when={"kind": ["plain"]}),
}


def train(cell):
    if cell["rate"] > 0.03:
        raise ValueError(ODD)
    for step in range(1, 5):
        yield {"loss": 1 + abs(log10(cell["rate"]) + 3) + 1 / cell["layers"] + 1 / step, ODD: ODD}


def opened(folder):
    journal = folder / "journal.jsonl"
    options = {"objectives": {"loss": "minimize"}, "steps": 4, "stopper": None}
    return Search(SPACE, "rs", journal=journal, **options)


def show(folder):
    assert main(["show", str(folder), "--top", "0"]) == 0
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    with opened(folder := tmp_path_factory.mktemp("search")) as search:
        search.run(train, 60)
        search.ask()
        return show(folder), search.to_frame()


@pytest.fixture
def frame(usual):
    return usual[1]


@pytest.fixture
def page(browser, usual):
    yield (page := Report(browser, usual[0]))
    assert page.errors() == []


def numbers(rows):
    assert len(rows) > 1
    return set(rows["number"])


def between(values, near):
    """Return the middle of a wide gap near a value, so that a pixel more or less cannot matter."""
    nearest = sorted(sorted(values.dropna(), key=lambda value: abs(value / near - 1))[:6])
    low, high = max(pairwise(nearest), key=lambda pair: pair[1] / pair[0])
    return (low * high) ** 0.5


def test_dragging_over_a_log_axis_selects_the_same_trials_everywhere(page, frame):
    low, high = between(frame["rate"], 1e-4), between(frame["rate"], 1e-2)
    page.drag("parameter rate", (low, -99), (high, 99))
    wanted = numbers(frame[frame["rate"].between(low, high) & (frame["state"] == "complete")])
    assert page.run("return arguments[0].layout.xaxis.type", page.plot("parameter rate")) == "log"
    assert page.selected() == wanted
    for chart in ("progress", "parameter layers", "network", "timeline"):
        assert page.bright(chart) == wanted
    assert page.lines("parallel") == page.lines("curves") == wanted
    page.press("#chips button")
    assert len(page.selected()) == len(frame)


def test_brushes_on_parallel_axes_and_the_filter_combine(page, frame):
    names = page.run("return arguments[0].layout.xaxis.ticktext", page.plot("parallel"))
    at = names.index("layers")
    page.drag("parallel", (at - 0.2, 0.5), (at + 0.2, 1.06))
    wanted = frame[frame["layers"] >= 5]
    assert page.selected() == numbers(wanted)
    at = names.index("momentum")
    page.drag("parallel", (at - 0.2, -0.18), (at + 0.2, -0.08))
    wanted = wanted[wanted["momentum"].isna()]
    assert page.selected() == numbers(wanted)
    page.find("#filter").send_keys("Rate < 0.002 complete")
    wanted = wanted[(wanted["rate"] < 0.002) & (wanted["state"] == "complete")]
    assert page.selected() == page.bright("progress") == numbers(wanted)
    assert page.texts("#count") == [f"{len(wanted)} of 61 selected"]


def test_curves_are_selected_between_their_reports(page, frame):
    loss = between(frame["value"], 2.5)
    page.drag("curves", (3.5, -99), (3.9, loss))
    assert page.selected() == numbers(frame[frame["value"] + 0.1 / 12 < loss])


def test_hovering_names_a_trial_and_two_clicks_compare(page, frame):
    complete = frame[frame["state"] == "complete"]
    best, other = complete.nsmallest(1, "value").iloc[0], complete.nlargest(1, "value").iloc[0]
    page.click("progress", best["number"], best["value"])
    assert page.texts("#tooltip")[0].startswith(f"Trial {best['number']}, complete")
    page.press(f"#trials button[name='trial {page.column('trial')[len(complete) - 1]}']")
    assert page.texts("#details thead th") == [f"Trial {row['number']}" for row in (best, other)]
    differing = {name for name in ("loss", "rate", "layers", "kind") if best[name] != other[name]}
    assert set(page.texts("#details .differs th")) - {"momentum"} == differing
    assert {"attempts", "folder", "seed"} <= set(page.texts("#details tbody th"))
    assert len(page.texts("#details .scatterlayer .trace")) == 2


def test_it_works_by_keyboard_and_odd_text_stays_text(page, frame):
    page.press("#trials th button[name='parameter rate']")
    rates = list(map(float, page.column("rate")))
    assert rates == pytest.approx(sorted(frame["rate"]), rel=1e-4)
    assert ODD in page.column("kind")
    page.press(".advice button")
    assert page.selected() == numbers(frame[frame["state"] == "failed"])
    page.press("#trials td button")
    assert "Traceback" in page.texts("#details pre")[-1]
    page.plot("parallel")
    page.plot("parameter kind")
    assert "<b>a</b>" in page.texts("#parameters .xtick")
    assert page.texts("img, a, #explorer script") == []
    page.browser.switch_to.active_element.send_keys("\ue00c" * 2)  # This is Escape.
    assert not page.find("#details").is_displayed()
    assert len(page.selected()) == len(frame)


def test_an_open_page_takes_up_new_trials_and_keeps_its_selection_and_place(browser, tmp_path):
    with opened(tmp_path) as search:
        search.run(train, 20)
        page = Report(browser, show(tmp_path))
        page.drag("parameter layers", (4.5, -99), (9, 99))
        page.find("#filter").send_keys("complete")
        page.press("#trials td button")
        title, plot = page.texts("#details thead th"), page.plot("parallel")
        place = page.run("return arguments[0].getBoundingClientRect().top", plot)
        search.run(train, 60)
        show(tmp_path)
    wait_until(lambda: "of 60" in page.texts("#count")[0])
    frame = search.to_frame()
    assert page.run("return arguments[0].getBoundingClientRect().top", plot) == pytest.approx(
        place, abs=2
    )
    assert page.selected() == numbers(frame[(frame["layers"] > 4) & (frame["state"] == "complete")])
    assert page.texts("#details thead th") == title
    assert f"from trial {search.best.number}" in page.texts(".lead")[0]
    assert page.errors() == []


def test_the_staircase_and_the_limit_are_drawn(browser, tmp_path):
    searched(journal=tmp_path / "journal.jsonl")
    page = Report(browser, show(tmp_path))
    stairs = page.run("return arguments[0].data.at(-1)", page.plot('["accuracy","latency"]'))
    assert (stairs["x"], stairs["y"], stairs["line"]["shape"]) == ([30, 20, 10], [90, 85, 80], "vh")
    [limit] = page.run("return arguments[0].layout.shapes", page.plot('["accuracy","size"]'))
    assert limit["x0"] == limit["x1"] == 5
    page.drag('["accuracy","latency"]', (15, 82), (99, 999))
    assert page.selected() == {0, 4}


@pytest.mark.parametrize(
    ("trials", "parameters", "objective", "charts"),
    [
        (0, 1, None, 0),
        (1, 1, lambda cell: (1, 2, 3, 4), 9),
        (2, 2, lambda cell: 1 / 0, 2),
        (12, 80, lambda cell: tuple(cell[f"x{at}"] for at in range(4)), 91),
    ],
    ids=["none", "one", "failures", "wide"],
)
def test_odd_searches_fit_a_dark_phone(browser, tmp_path, trials, parameters, objective, charts):
    space = {f"x{at}": Float(0, 1) for at in range(parameters)}
    objectives = OBJECTIVES | {"size": "minimize", "recall": "maximize"}
    with Search(space, "rs", objectives=objectives, journal=tmp_path / "journal.jsonl") as search:
        for trial in [search.ask() for _ in range(trials)]:
            try:
                search.tell(trial, objective(trial.cell))
            except ZeroDivisionError as error:
                search.fail(trial, error)
    page = Report(browser, show(tmp_path), 360, 700, "dark")
    names = page.run("return [...document.querySelectorAll('.plot')].map(p => p.dataset.chart)")
    assert len(names) == charts
    for name in names[:12]:
        assert page.run("return arguments[0].querySelectorAll('.trace').length", page.plot(name))
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 28)"
    assert page.errors() == []


def test_a_notebook_shows_the_same_report(browser, tmp_path):
    search = Search(SPACE, "rs", objectives={"loss": "minimize"})
    search.run(train, 12)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f'<meta charset="utf-8">{search._repr_html_()}', encoding="utf-8")
    browser.get(notebook.as_uri())
    browser.switch_to.frame(0)
    wait_until(lambda: browser.find_element("id", "progress").is_displayed())
    browser.execute_script("document.getElementById('progress').scrollIntoView()")
    wait_until(lambda: browser.find_elements("css selector", "#progress .point"))
    assert browser.find_element("id", "count").text == "All 12 selected"
    browser.switch_to.default_content()


def test_earlier_results_stand_before_the_trials_and_can_be_opened(browser, tmp_path):
    with Search(
        {"x": Int(0, 9)}, "rs", direction="minimize", journal=tmp_path / "journal.jsonl"
    ) as search:
        search.add({"x": 0}, 0.5)
        search.add({"x": 1}, 0.25)
        search.run(lambda cell: cell["x"], 3)
    page = Report(browser, show(tmp_path))
    assert page.column("trial")[:2] == ["earlier", "earlier"]
    assert page.bright("progress") == set(range(5))
    page.press("#top h2 button")
    assert page.texts("#details thead th") == ["Earlier result"]
    assert page.texts("#details tbody td")[:2] == ["0.25", "1"]
    assert page.errors() == []
