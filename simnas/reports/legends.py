"""Fits a legend into a given width. It stands beneath its panels, where it hides no curve."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simnas.pictures.style import PRINT_FONT_SIZE
from simnas.reports.text_metrics import LINE_SPACING, POINTS_AN_INCH, height_of, width_of, wrapped

# Matplotlib measures a legend in units of its font's size.
_INCHES_A_UNIT = PRINT_FONT_SIZE / POINTS_AN_INCH
_SAMPLE, _AFTER_SAMPLE, _BETWEEN_COLUMNS, _BETWEEN_ROWS = 2.6, 0.4, 0.8, 0.2
_BEFORE_LABEL = (_SAMPLE + _AFTER_SAMPLE) * _INCHES_A_UNIT


class Legend(NamedTuple):
    labels: list[str]
    columns: int
    height: float
    """In inches."""


def fitted_legend(labels: Sequence[str], width: float) -> Legend:
    """Arrange the labels in as few rows as `width` inches allow."""
    labels = [wrapped(label, width - _BEFORE_LABEL) for label in labels]
    widths = [_BEFORE_LABEL + width_of(label) for label in labels]
    # The height of a single line includes the space between rows, and that of several does not.
    spacing = _BETWEEN_ROWS * _INCHES_A_UNIT
    heights = [height_of(label) + (spacing if "\n" in label else 0) for label in labels]
    for rows in range(1, len(labels) + 1):
        columns = ceil(len(labels) / rows)
        gaps = (columns - 1) * _BETWEEN_COLUMNS * _INCHES_A_UNIT
        # Matplotlib deals the entries out to the columns in this way.
        if gaps + sum(map(max, np.array_split(widths, columns))) <= width:
            break
    return Legend(labels, columns, max(map(sum, np.array_split(heights, columns))))


def draw_legend(
    figure: Figure, legend: Legend, samples: Sequence[Line2D], centre: float, top: float
) -> None:
    """Draw the legend at that place, which is in inches from the figure's lower left corner."""
    drawn = figure.legend(
        samples,
        legend.labels,
        ncols=legend.columns,
        loc="upper center",
        bbox_to_anchor=(centre, top),
        bbox_transform=figure.dpi_scale_trans,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=_SAMPLE,
        handletextpad=_AFTER_SAMPLE,
        columnspacing=_BETWEEN_COLUMNS,
        labelspacing=_BETWEEN_ROWS,
    )
    for text in drawn.get_texts():
        if "\n" in text.get_text():  # It would shift a single line off its row's baseline.
            text.set_linespacing(LINE_SPACING)
