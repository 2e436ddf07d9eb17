"""Lays a chart out at the size at which a journal prints it, and draws it.

Lengths are in inches, from the figure's lower left corner. The room for each text is measured
beforehand, since Matplotlib's layout engines cannot choose a height, and take as long as a drawing.
"""

from dataclasses import dataclass
from math import ceil
from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from simnas.pictures.style import COLUMN_WIDTH, PAGE_HEIGHT, PAGE_WIDTH
from simnas.reports.legends import Legend, draw_legend, fitted_legend
from simnas.reports.lines import draw_lines
from simnas.reports.palette import looks_of
from simnas.reports.parts import Chart, Panel
from simnas.reports.rank_diagram import draw_diagram
from simnas.reports.scales import scale_axes
from simnas.reports.text_metrics import LINE_SPACING, height_of, width_of, wrapped

_DOTS_AN_INCH = 300
_NOTE_FONT_SIZE = 7

_HEIGHT_BY_COLUMNS = {1: 2.2, 2: 2.1, 3: 1.7, 4: 1.2}  # This is the height of a panel's axes.
_LEAST_HEIGHT = 1.0  # Axes shrink to this, if that keeps the figure on one page.
_MOST_PANELS_IN_THREE_COLUMNS = 12
_TITLE_PAD = 7  # This is in points, up to the baseline.
_GAP = 0.05
_TICKS = 0.07  # A tick's label stands this far from its axis.
_X_TICK_LABELS = 0.2
_RIGHT_MARGIN = 0.15  # The last tick's label reaches beyond the axes.
_USUAL_MARGINS = 0.65  # The axes are about this much narrower than their column.


@dataclass(frozen=True)
class _Row:
    """Panels that stand side by side, with their texts wrapped to fit a column."""

    panels: list[Panel]
    titles: list[str]
    x_labels: list[str]
    legends: list[Legend]

    @property
    def above(self) -> float:
        """The height of what stands above the axes."""
        return 2 * _GAP + max(map(height_of, self.titles))

    @property
    def labels(self) -> float:
        """The height from the axes down to the legends."""
        return _X_TICK_LABELS + max(map(height_of, self.x_labels)) + _GAP

    @property
    def below(self) -> float:
        """The height of all that stands below the axes."""
        return self.labels + max((legend.height + 2 * _GAP for legend in self.legends), default=0)


def figure_of(chart: Chart) -> Figure:
    """Return the chart, ready to save: one panel is as wide as a column, and more as a page."""
    width = COLUMN_WIDTH if len(chart.panels) == 1 else PAGE_WIDTH
    figure = Figure(figsize=(width, width), dpi=_DOTS_AN_INCH)
    figure.set_layout_engine("none")  # The user's settings may name one.
    note = wrapped(chart.source, width - 2 * _GAP, _NOTE_FONT_SIZE)
    font = {"size": _NOTE_FONT_SIZE, "color": "#404040", "linespacing": LINE_SPACING}
    figure.text(_GAP, _GAP / 2, note, font, va="bottom", transform=figure.dpi_scale_trans)
    bottom = height_of(note, _NOTE_FONT_SIZE) + 1.5 * _GAP
    if chart.diagram:
        draw_diagram(figure, chart.diagram, bottom)
    else:
        _draw_panels(figure, chart.panels, bottom)
    return figure


def _draw_panels(figure: Figure, panels: list[Panel], bottom: float) -> None:
    """Draw the panels and their legends above `bottom`, and give the figure its height."""
    width, columns = figure.get_figwidth(), _columns_for(len(panels))
    column_width = width / columns
    shared_legend = None
    if all(_entries(panel) == _entries(panels[0]) for panel in panels):
        shared_legend = _legend_of(panels[-1], width)
        bottom += shared_legend.height + _GAP
    rows = _rows_of(panels, columns, column_width, has_own_legends=shared_legend is None)
    texts = bottom + sum(row.above + row.below for row in rows)
    on_one_page = (PAGE_HEIGHT - texts) / len(rows)
    height = max(min(_HEIGHT_BY_COLUMNS[columns], on_one_page), _LEAST_HEIGHT)
    figure.set_figheight(texts + height * len(rows))

    looks = looks_of(series.colour for panel in panels for series in panel.series)
    samples: list[Line2D] = []
    top = figure.get_figheight()
    for row in rows:
        base = top - row.above - height
        for column, panel in enumerate(row.panels):
            left = column * column_width
            axes = figure.add_axes((0, 0, 1, height / figure.get_figheight()))
            samples = draw_lines(axes, panel, looks, column_width - _USUAL_MARGINS)
            scale_axes(axes, panel, column_width - _USUAL_MARGINS)
            labels = (row.titles[column], row.x_labels[column], wrapped(panel.y_label, height))
            _place(figure, axes, labels, (left, base, column_width, height))
            if row.legends:
                centre = left + column_width / 2
                draw_legend(figure, row.legends[column], samples, centre, base - row.labels)
        top = base - row.below
    if shared_legend:
        draw_legend(figure, shared_legend, samples, width / 2, top)


def _columns_for(panels: int) -> int:
    if panels in (2, 4):
        return 2
    return min(panels, 3) if panels <= _MOST_PANELS_IN_THREE_COLUMNS else 4


def _entries(panel: Panel) -> set[tuple[str, str, str | None]]:
    """Return what a legend shows of the panel. Panels that agree in it can share one."""
    return {(series.label, series.colour, series.style) for series in panel.series}


def _legend_of(panel: Panel, width: float) -> Legend:
    return fitted_legend([series.label for series in panel.series], width - _GAP)


def _rows_of(panels: list[Panel], columns: int, width: float, has_own_legends: bool) -> list[_Row]:
    """Deal the panels out to rows of that many columns, each of that width."""
    titles, x_labels = [], []
    for number, panel in enumerate(panels):
        title = f"({_letter(number)}) {panel.title}" if len(panels) > 1 else ""
        titles.append(wrapped(title, width - 2 * _GAP))
        beneath = panels[number + columns] if number + columns < len(panels) else None
        is_said_beneath = beneath and beneath.x_label == panel.x_label and not has_own_legends
        x_labels.append("" if is_said_beneath else wrapped(panel.x_label, width - _USUAL_MARGINS))
    legends = [_legend_of(panel, width) for panel in panels] if has_own_legends else []
    rows = (slice(row * columns, (row + 1) * columns) for row in range(ceil(len(panels) / columns)))
    return [_Row(panels[row], titles[row], x_labels[row], legends[row]) for row in rows]


def _letter(number: int) -> str:
    """Count from 0 as a, b, ..., z, aa, bb and so on."""
    rounds, place = divmod(number, len(ascii_lowercase))
    return ascii_lowercase[place] * (rounds + 1)


def _place(
    figure: Figure,
    axes: Axes,
    labels: tuple[str, str, str],
    room: tuple[float, float, float, float],
) -> None:
    """Label the axes, and move them to a room that they share with their left and right margins.

    `labels` are the title and those of x and y. `room` is the left, bottom, width and height.
    """
    title, x_label, y_label = labels
    left, bottom, width, height = room
    ticks = max(width_of(tick.get_text()) for tick in axes.get_yticklabels(which="both"))
    y_label_at = left + _GAP + height_of(y_label)
    start, end = y_label_at + _GAP + ticks + _TICKS, left + width - _RIGHT_MARGIN
    inches = figure.dpi_scale_trans
    box = Bbox.from_extents(start, bottom, end, bottom + height)
    axes.set_position(box.transformed(inches - figure.transFigure))
    axes.set_xlabel(x_label, linespacing=LINE_SPACING)
    axes.set_ylabel(y_label, linespacing=LINE_SPACING)
    axes.xaxis.set_label_coords((start + end) / 2, bottom - _X_TICK_LABELS, inches)
    axes.yaxis.set_label_coords(y_label_at, bottom + height / 2, inches)
    title_at = (left + _GAP - start) / (end - start)  # This is in widths of the axes.
    axes.set_title(title, loc="left", x=title_at, y=1, pad=_TITLE_PAD, linespacing=LINE_SPACING)
