import numpy as np
import pytest

from simnas.reports import small_font
from simnas.reports.drawing import figure_of
from simnas.reports.parts import Chart, Curve, Panel, Series, plain_line
from simnas.reports.picture_files import draw


@pytest.mark.filterwarnings("error")
def test_the_small_font_changes_no_pixel(tmp_path, monkeypatch, caplog):
    """The Russian word is not in the small font, so the whole one must supply it."""
    series = Series("AVATAR: first δ ≤ 0.5", plain_line(np.arange(3.0), -np.arange(3.0)), "rs")
    chart = Chart("1", "Title", [Panel("", "Queries", "Потеря", [series], "a table")], ["A note."])
    assert len(small_font.font_families()) > 1
    draw(chart, tmp_path / "small")
    monkeypatch.setattr(small_font, "font_families", lambda: ["sans-serif"])
    draw(chart, tmp_path / "whole")
    assert (tmp_path / "small.png").read_bytes() == (tmp_path / "whole.png").read_bytes()
    assert b"/FontFile2" in (tmp_path / "small.pdf").read_bytes()
    assert not caplog.records


def test_wide_bands_do_not_flatten_the_lines_and_ticks_share_one_unit():
    x = np.linspace(100, 12_000, 50)
    y = x / x[-1]
    series = Series("A", Curve(x, y, y - 50, y + 50), "rs")
    (axes,) = figure_of(Chart("a", "", [Panel("", "", "", [series], "", zoom=True)])).axes
    assert axes.get_ylim()[1] < 2
    assert [label.get_text() for label in axes.get_xticklabels()][:3] == ["0", "2.5k", "5k"]
