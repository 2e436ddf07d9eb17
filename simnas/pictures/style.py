"""The look that all figures and pictures share, and the way in which they are saved."""

from os import PathLike
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from simnas.support.files import expanded, replacing

# These are Matplotlib's settings. Draw within `rc_context(LOOK)`, which leaves the user's alone.
LOOK: dict[Any, Any] = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "axes.axisbelow": True,
    "lines.linewidth": 1.6,
    "legend.fontsize": 8.5,
    "legend.handlelength": 3,
    "legend.edgecolor": "none",
    "pdf.fonttype": 42,  # This is TrueType, since publishers refuse Type 3 fonts.
    "text.parse_math": False,  # A dollar sign in a user's name stays text.
}

# A chart is drawn at the size at which a journal prints it. The widths are IEEE's, in inches.
COLUMN_WIDTH, PAGE_WIDTH, PAGE_HEIGHT = 3.5, 7.16, 9.0
PRINT_FONT_SIZE = 8
_PRINT_LOOK: dict[Any, Any] = LOOK | {
    "font.size": PRINT_FONT_SIZE,
    "axes.titlesize": PRINT_FONT_SIZE,
    "axes.labelsize": PRINT_FONT_SIZE,
    "xtick.labelsize": PRINT_FONT_SIZE,
    "ytick.labelsize": PRINT_FONT_SIZE,
    "legend.fontsize": PRINT_FONT_SIZE,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "ytick.minor.pad": 2,
    "text.hinting": "no_hinting",  # This is quicker, and makes texts as wide as in a PDF.
    "figure.facecolor": "white",
    "savefig.bbox": "standard",  # The user's settings must not crop the width.
}


def print_look() -> dict[Any, Any]:
    """Return Matplotlib's settings for a chart that is to be printed in a paper."""
    # STIX comes with Matplotlib and matches a journal's Times. It is narrower than the default
    # font, and quicker to embed in a PDF. The user's fonts supply any letter that it lacks.
    return _PRINT_LOOK | {"font.family": ["STIXGeneral", *mpl.rcParams["font.family"]]}


def saved(figure: Figure, path: str | PathLike[str] | None) -> Figure:
    """Return the figure, after saving it if there is a path. The suffix chooses the format."""
    if not isinstance(path, str | PathLike | None):  # It is an open file.
        figure.savefig(path, dpi=150)
    elif path is not None:
        target = expanded(path)
        if not target.suffix:  # Matplotlib would add the same.
            target = target.with_suffix(".png")
        with replacing(target) as temporary:
            figure.savefig(temporary, dpi=150, format=target.suffix[1:].lower())
    return figure
