"""Saves charts as PNG and PDF.

Matplotlib is imported late, so that a process which leaves this to its workers never waits for it.
"""

from importlib import import_module
from pathlib import Path

from simnas.reports.parts import Chart
from simnas.support.files import replacing

_PNG_COMPRESSION = 3  # Higher levels take far longer, and save little.


def prepare_to_draw() -> None:
    """Import all that `draw` needs, for a worker that has nothing else to do yet."""
    import_module("simnas.reports.drawing")
    import_module("matplotlib.backends.backend_pdf")


def draw(chart: Chart, stem: Path) -> None:
    """Write `stem`.png and `stem`.pdf."""
    import matplotlib as mpl

    from simnas.pictures.style import PRINT_LOOK
    from simnas.reports.drawing import figure_of
    from simnas.reports.small_font import font_families

    with mpl.rc_context(PRINT_LOOK | {"font.family": font_families()}):
        figure = figure_of(chart)
        with replacing(stem.with_suffix(".png")) as temporary:
            options = {"compress_level": _PNG_COMPRESSION}
            figure.savefig(temporary, format="png", dpi="figure", pil_kwargs=options)
        with replacing(stem.with_suffix(".pdf")) as temporary:
            figure.savefig(temporary, format="pdf", metadata={"CreationDate": None})
