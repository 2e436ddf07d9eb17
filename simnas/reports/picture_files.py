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
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    from simnas.pictures.style import print_look
    from simnas.reports.drawing import figure_of

    with mpl.rc_context(print_look()):
        figure = figure_of(chart)
        # `savefig` would keep the alpha channel, with which compressing takes twice as long.
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()
        image = Image.frombytes("RGB", size, pixels, "raw", "RGBX")
        with replacing(stem.with_suffix(".png")) as temporary:
            image.save(temporary, "png", dpi=(figure.dpi,) * 2, compress_level=_PNG_COMPRESSION)
        with replacing(stem.with_suffix(".pdf")) as temporary:
            figure.savefig(temporary, format="pdf", metadata={"CreationDate": None})
