"""The colour, dashes and marker of each line. A key looks the same in every figure."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple, TypeVar

Choice = TypeVar("Choice")


class Marker(NamedTuple):
    shape: str
    """One of Matplotlib's markers. The diamond is kept for the point where runs have ended."""
    is_hollow: bool = False


class Look(NamedTuple):
    colour: str
    dashes: Any
    marker: Marker


_DASHED = (0, (4, 1.5))
_SHORT_DASHES = (0, (2, 1.5))
_DOTTED = (0, (1, 1.4))
_DASH_DOT = (0, (5, 1.2, 1, 1.2))

# The colours are Okabe and Ito's and Tol's, which were made for colour-blind readers. No dozen
# colours stay apart in grey, though, so the lines of a figure also differ in their markers.
_LOOKS = {
    "suade-wa": Look("#0072B2", "-", Marker("o")),
    "suade-rg": Look("#56B4E9", _DASHED, Marker("o", is_hollow=True)),
    "suals-wa": Look("#D55E00", "-", Marker("s")),
    "suals-rg": Look("#E69F00", _DASHED, Marker("s", is_hollow=True)),
    "subo": Look("#882255", "-", Marker("*")),
    "suade-gp": Look("#44AA99", _DASH_DOT, Marker("P")),
    "suals-gp": Look("#999933", _SHORT_DASHES, Marker("p", is_hollow=True)),
    "cate-dngo-ls": Look("#117733", "-", Marker(">")),
    "cate-dngo": Look("#33BBEE", "-", Marker("<")),
    "cate-ls": Look("#AA4499", _DASHED, Marker("p")),
    "cate-re": Look("#661100", _DASH_DOT, Marker("v")),
    "cate-rs": Look("#AA7744", _DOTTED, Marker("<", is_hollow=True)),
    "dngo": Look("#332288", _DASH_DOT, Marker(">", is_hollow=True)),
    "bananas": Look("#999933", _DASHED, Marker("+")),
    "rs": Look("#808080", _DOTTED, Marker("x")),
    "ls": Look("#009E73", _DASH_DOT, Marker("^")),
    "de": Look("#CC79A7", _DOTTED, Marker("v", is_hollow=True)),
    "re": Look("#000000", _SHORT_DASHES, Marker("^", is_hollow=True)),
    "cate": Look("#CC3311", "-", Marker("o")),
    "no-pool": Look("#808080", _DOTTED, Marker("x")),
    "adjacency": Look("#332288", _DASH_DOT, Marker("s", is_hollow=True)),
    "paths": Look("#009E73", _DASHED, Marker("^")),
    "truncated": Look("#E69F00", _DOTTED, Marker("v", is_hollow=True)),
    "extended": Look("#56B4E9", _SHORT_DASHES, Marker("s")),
    "Pre-trained": Look("#CC3311", "-", Marker("o")),
    "Untrained": Look("#808080", _DOTTED, Marker("x")),
    "Random pairs": Look("#009E73", _DASH_DOT, Marker("^")),
    "Indirect masks": Look("#0072B2", _DASHED, Marker("s")),
    "Last node": Look("#E69F00", "-", Marker("o", is_hollow=True)),
    "Indirect masks, last node": Look("#000000", _SHORT_DASHES, Marker("s", is_hollow=True)),
    "gp": Look("#882255", "-", Marker("*")),
    "wa": Look("#0072B2", "-", Marker("o")),
    "rg": Look("#E69F00", "-", Marker("s")),
    "NN-Former": Look("#000000", _DASHED, Marker("^", is_hollow=True)),
    "PINAT": Look("#555555", _DASH_DOT, Marker("v", is_hollow=True)),
    "arch2vec": Look("#808080", _DOTTED, Marker("x")),
    "true front": Look("#9CC3E0", "-", Marker(".")),
    "climb": Look("#000000", _DASHED, Marker("^", is_hollow=True)),
    "jaccard": Look("#332288", "-", Marker("o")),
    "hamming": Look("#D55E00", _DASHED, Marker("s")),
}
# A series with one of these styles departs from its key's look, in Matplotlib's words.
STYLES: dict[str, dict[str, Any]] = {
    "used": {"linestyle": "-"},
    "best": {"color": "#000000", "linestyle": _DASHED, "marker": "^", "markerfacecolor": "white"},
    "worst": {"color": "#808080", "linestyle": _DOTTED, "marker": "v", "markerfacecolor": None},
    "points": {},
    "hollow": {"linestyle": "", "clip_on": False, "markerfacecolor": "white"},
    "first front": {"marker": "o", "markersize": 3, "linestyle": "", "markerfacecolor": None},
    "second front": {"marker": "s", "markersize": 5.5, "linestyle": "", "markerfacecolor": "none"},
    "third front": {"marker": "x", "markersize": 5, "linestyle": ""},
    "stairs": {"drawstyle": "steps-post", "marker": ""},
    "cloud": {"linestyle": ""},
}
_SPARE_COLOURS = ("#332288", "#E69F00", "#117733", "#EE3377", "#33BBEE", "#CC3311", "#AA4499")
_SPARE_DASHES = ("-", _DASHED, _DOTTED, _DASH_DOT)
_MARKERS = (
    *(Marker(shape, is_hollow) for shape in "vos^<>p" for is_hollow in (False, True)),
    *map(Marker, "P*x+X12"),
)


def looks_of(keys: Iterable[str]) -> dict[str, Look]:
    """Return the look of each key in one figure, where no two have the same marker.

    A key without a look of its own gets a spare one. Markers repeat only when all are in use.
    """
    keys = sorted(set(keys))  # Charts list the same methods in different orders.
    own = {key: _LOOKS[key] for key in keys if key in _LOOKS}
    colours = _unused_first(_SPARE_COLOURS, [look.colour for look in own.values()])
    markers = _unused_first(_MARKERS, [look.marker for look in own.values()])
    dashes = cycle(_SPARE_DASHES)
    looks: dict[str, Look] = {}
    for key, look in own.items():
        is_taken = any(look.marker == other.marker for other in looks.values())
        looks[key] = look._replace(marker=next(markers)) if is_taken else look
    for key in keys:
        if key not in own:
            looks[key] = Look(next(colours), next(dashes), next(markers))
    return looks


def _unused_first(choices: Sequence[Choice], used: list[Choice]) -> Iterator[Choice]:
    """Go through the choices without end, beginning with those that are not used yet."""
    return cycle(sorted(choices, key=lambda choice: choice in used))
