"""Measures and wraps a chart's texts, so that it can be laid out before it is drawn.

Lengths are in inches, and the sizes of fonts in points.
"""

import textwrap

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from simnas.pictures.style import PRINT_FONT_SIZE

POINTS_AN_INCH = 72
LINE_SPACING = 1.2
"""Texts of several lines must be drawn with this, or they are higher than `height_of` says."""


def width_of(text: str, size: float = PRINT_FONT_SIZE) -> float:
    """Return the width of the text's longest line."""
    font = FontProperties(size=size)
    lines = (
        text_to_path.get_text_width_height_descent(line, font, ismath=False)
        for line in text.splitlines()
    )
    return max((width for width, _, _ in lines), default=0) / POINTS_AN_INCH


def height_of(text: str, size: float = PRINT_FONT_SIZE) -> float:
    return len(text.splitlines()) * size * LINE_SPACING / POINTS_AN_INCH


def wrapped(text: str, width: float, size: float = PRINT_FONT_SIZE) -> str:
    """Break the text's lines so that none is wider than `width`."""
    letters, result = max(map(len, text.splitlines()), default=0), text
    while letters > 1 and (needed := width_of(result, size)) > width:
        letters = max(int(letters * width / needed), 1)
        result = "\n".join(
            textwrap.fill(line, letters, break_on_hyphens=False) for line in text.splitlines()
        )
    return result
