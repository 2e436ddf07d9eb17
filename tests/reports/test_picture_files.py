"""A figure can go into a paper untouched. These tests measure every kind of it."""

import re
from dataclasses import replace
from html import unescape
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image

from simnas.pictures.style import print_look
from simnas.reports.drawing import figure_of
from simnas.reports.palette import looks_of
from simnas.reports.parts import Chart, Curve, Panel, RankDiagram, Series, plain_line
from simnas.reports.picture_files import draw

LONG_NAME = "A method with a very long name (population = 300, strategy = current-to-best/1)"
KINDS = (
    *("all/3", "all/5", "all/11", "all/15", "all/17", "all/18", "all/ours", "few/few-shot"),
    *("cate/cate-encodings", "cate/cate-search", "cate/cate-outside", "cate/cate-metric"),
    *("tables/critical-difference", "tables/places", "tables/rank", "tables/value"),
    *("front/front", "front/missed", "twenty tables", "long names", "long names in a diagram"),
)


def made_up_charts(charts):
    ranks, searches = charts["tables/rank"], charts["cate/cate-search"]
    first, *others = searches.panels[0].series
    panel = replace(searches.panels[0], series=[replace(first, label=LONG_NAME), *others[:3]])
    diagram = RankDiagram({LONG_NAME: 1.2, "B": 2.0, f"{LONG_NAME}!": 2.8}, 2.3)
    return {
        "twenty tables": replace(ranks, panels=ranks.panels * 10),
        "long names": replace(searches, panels=[replace(panel, title=LONG_NAME), *searches.panels]),
        "long names in a diagram": replace(ranks, panels=[], diagram=diagram),
    }


@pytest.fixture(scope="module", params=KINDS)
def drawn(request, charts):
    """A chart, its figure, and the box of each text that was really drawn."""
    chart, boxes, draw_text = (charts | made_up_charts(charts))[request.param], {}, Text.draw

    def note(text, renderer):
        draw_text(text, renderer)
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer)

    with mpl.rc_context(print_look()), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", note)
        figure = figure_of(chart)
        FigureCanvasAgg(figure).draw()
    return chart, figure, boxes


def test_a_figure_is_a_column_or_a_page_wide(drawn):
    chart, figure, _ = drawn
    assert figure.get_figwidth() == (3.5 if len(chart.panels) == 1 else 7.16)
    assert figure.get_figheight() < 9.01


def test_only_the_source_is_smaller_than_8_points_and_no_title_is_drawn(drawn):
    chart, _, boxes = drawn
    texts = {text: "".join(text.get_text().split()) for text in boxes}
    (small,) = (words for text, words in texts.items() if text.get_fontsize() < 8)
    for panel in chart.panels:
        assert all(word in small for word in re.findall(r"\w+", panel.source))
    assert small.startswith("Source")
    assert not any(chart.title.replace(" ", "") in words for words in texts.values())
    assert chart.title in chart.caption


def test_texts_stay_on_the_figure_and_apart(drawn):
    _, figure, boxes = drawn
    # A box has some air around its letters, so boxes may touch.
    inner = {text: box.padded(-figure.dpi / 100) for text, box in boxes.items()}
    outside = [text for text, box in inner.items() if figure.bbox.count_contains(box.corners()) < 4]
    assert not outside
    assert not [(a, b) for a, b in combinations(inner, 2) if inner[a].overlaps(inner[b])]


def test_lines_differ_without_their_colours_and_no_band_is_shaded(drawn):
    chart, figure, _ = drawn
    assert bool(figure.legends) == bool(chart.panels)
    for legend in figure.legends:
        markers = [
            (line.get_marker(), line.get_markerfacecolor() in ("white", "none"))
            for line in legend.get_lines()
        ]
        assert len(set(markers)) == len(markers)
    assert not any(axes.collections for axes in figure.axes)


def test_the_bars_of_equal_curves_stand_apart_and_span_their_intervals():
    x = np.linspace(1, 100, 100)
    series = [Series(name, Curve(x, x, x - 3, x + 3), name) for name in ("rs", "ls", "de", "re")]
    (axes,) = figure_of(Chart("a", "", [Panel("", "", "", series, "")], "")).axes
    bars = [line.get_xydata().reshape(-1, 3, 2) for line in axes.lines if line.get_marker() == "_"]
    assert len(bars) == len(series)
    lows, highs, _ = np.concatenate(bars).swapaxes(0, 1)
    assert highs[:, 1] - lows[:, 1] == pytest.approx(6)
    assert np.diff(np.sort(lows[:, 0])).min() > 2


def test_a_line_is_faint_where_fewer_than_half_of_the_runs_are_behind_it():
    x = np.arange(1.0, 11)
    series = Series("A", plain_line(x, x), "re", shares=x / 10)
    (axes,) = figure_of(Chart("a", "", [Panel("", "", "", [series], "")], "")).axes
    faint, firm = (line for line in axes.lines if not line.get_marker())
    assert (np.nanmax(faint.get_ydata()), np.nanmin(firm.get_ydata())) == (5, 5)
    assert sum(faint.get_color()) > sum(mpl.colors.to_rgb(firm.get_color()))


def test_no_two_keys_of_a_figure_share_a_marker():
    for keys in (
        ["rs", "ls", "de", "re", "subo", "suade-wa", "suade-rg"],
        ["cate", "suade-wa", "wa", *"ABCDEFGHIJ"],
    ):
        assert len({look.marker for look in looks_of(keys).values()}) == len(keys)


@pytest.mark.filterwarnings("error")
def test_the_files_keep_their_width_and_embed_their_fonts(tmp_path, caplog):
    """The arrow is not in the journal's font, so the user's must supply it."""
    series = Series("First ➔ δ ≤ 0.5", plain_line(np.arange(3.0), -np.arange(3.0)), "rs")
    chart = Chart("1", "Title", [Panel("", "Queries", "Потеря", [series], "a table")], "A note.")
    with mpl.rc_context({"savefig.bbox": "tight", "xtick.labelsize": 5, "pdf.fonttype": 3}):
        draw(chart, tmp_path / "figure")
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) == 3.5 * 72
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    with Image.open(tmp_path / "figure.png") as image:
        assert image.width / image.info["dpi"][0] == pytest.approx(3.5, abs=0.01)
    assert not caplog.records


def test_the_report_shows_each_figures_caption(folders, charts):
    page = unescape((folders / "tables/report.html").read_text("utf-8"))
    captions = {chart.caption for name, chart in charts.items() if name.startswith("tables/")}
    assert set(re.findall("<figcaption>(.*)</figcaption>", page)) == captions
    assert "Cells of 6 vertices" in charts["cate/cate-outside"].caption


def test_long_bars_do_not_flatten_the_lines_and_ticks_share_one_unit():
    x = np.linspace(100, 12_000, 50)
    y = x / x[-1]
    series = Series("A", Curve(x, y, y - 50, y + 50), "rs")
    (axes,) = figure_of(Chart("a", "", [Panel("", "", "", [series], "", zoom=True)], "")).axes
    assert axes.get_ylim()[1] < 2
    assert [label.get_text() for label in axes.get_xticklabels()][:3] == ["0", "2k", "4k"]
