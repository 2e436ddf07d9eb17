"""A copy of Matplotlib's font with only the usual letters, which makes PDFs much quicker to write.

For every PDF, Matplotlib reads the whole font and cuts it down to the letters used. With the
thousands of letters of DejaVu Sans, that takes a third of the time of drawing a chart.
"""

from functools import cache
from pathlib import Path

import matplotlib as mpl
from fontTools import subset
from matplotlib import font_manager

from simnas.support.disk_cache import cache_folder
from simnas.support.errors import InputError
from simnas.support.files import replacing

_DEFAULT_FONT = "DejaVuSans.ttf"
_FAMILY = "simnas small"
_LETTERS = bytes(range(32, 127)).decode() + "δρτ±×−–≤≥"


def font_families() -> list[str]:
    """Return a value for the setting "font.family". The whole font supplies any other letter."""
    families = mpl.rcParams["font.family"]
    whole = Path(font_manager.findfont(font_manager.FontProperties()))
    if whole.name != _DEFAULT_FONT:
        return families
    try:
        if not _small_file().exists():
            _cut_down(whole, _small_file())
    except (OSError, InputError):  # Without a cache, drawing is only slower.
        return families
    return [_FAMILY, *families]


@cache
def _small_file() -> Path:
    """Return where the small font belongs, and tell Matplotlib of it once."""
    path = cache_folder() / f"font-{mpl.__version__}.ttf"
    entry = font_manager.FontEntry(fname=str(path), name=_FAMILY, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return path


def _cut_down(whole: Path, small: Path) -> None:
    options = subset.Options(layout_features=["kern", "liga"], layout_scripts=["DFLT", "latn"])
    options.drop_tables += ["FFTM", "MATH"]
    options.glyph_names = options.notdef_outline = options.legacy_kern = True
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_LETTERS)
    with subset.load_font(whole, options) as font, replacing(small) as temporary:
        subsetter.subset(font)
        font.save(temporary)
