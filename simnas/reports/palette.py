"""The colour and dashes of each line. A key looks the same in every figure."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import Any

_DASHED = (0, (5, 2))
_SHORT_DASHES = (0, (3, 2))
_DOTTED = (0, (1, 1.4))
_DASH_DOT = (0, (6, 1.5, 1, 1.5))

# The colours are Okabe and Ito's and Tol's, which colour-blind readers can tell apart. Baselines
# are also dashed, for print in grey.
_LINES: dict[str, tuple[str, Any]] = {
    "suade-wa": ("#0072B2", "-"),
    "suade-rg": ("#56B4E9", "-"),
    "suals-wa": ("#D55E00", "-"),
    "suals-rg": ("#E69F00", "-"),
    "subo": ("#882255", "-"),
    "suade-gp": ("#44AA99", "-"),
    "suals-gp": ("#DDCC77", "-"),
    "cate-dngo-ls": ("#117733", "-"),
    "cate-dngo": ("#33BBEE", "-"),
    "cate-ls": ("#AA4499", "-"),
    "cate-re": ("#661100", "-"),
    "cate-rs": ("#AA7744", _DOTTED),
    "dngo": ("#332288", _DASH_DOT),
    "bananas": ("#999933", _DASHED),
    "cate": ("#CC3311", "-"),
    "adjacency": ("#332288", _DASH_DOT),
    "paths": ("#009E73", _DASHED),
    "truncated": ("#E69F00", _SHORT_DASHES),
    "extended": ("#56B4E9", "-"),
    "Pre-trained": ("#CC3311", "-"),
    "Untrained": ("#808080", _DOTTED),
    "Random pairs": ("#009E73", _DASH_DOT),
    "Indirect masks": ("#0072B2", _DASHED),
    "Last node": ("#E69F00", "-"),
    "Indirect masks, last node": ("#000000", _SHORT_DASHES),
    "gp": ("#882255", "-"),
    "wa": ("#0072B2", "-"),
    "rg": ("#E69F00", "-"),
    "NN-Former": ("#000000", _DASHED),
    "PINAT": ("#555555", _DASH_DOT),
    "arch2vec": ("#999999", _DOTTED),
    "rs": ("#808080", _DOTTED),
    "ls": ("#009E73", _DASHED),
    "de": ("#CC79A7", _DASH_DOT),
    "re": ("#000000", _SHORT_DASHES),
    "true front": ("#9CC3E0", "-"),
    "climb": ("#000000", "-"),
    "jaccard": ("#332288", "-"),
    "hamming": ("#999933", "-"),
}
STYLES: dict[str, dict[str, Any]] = {
    "used": {"linestyle": "-"},
    "best": {"linestyle": _DASHED, "marker": "^", "markevery": (0.03, 0.12), "markersize": 5},
    "worst": {"linestyle": _DOTTED, "marker": "v", "markevery": (0.09, 0.12), "markersize": 5},
    "points": {"marker": "o", "markersize": 4},
    "hollow": {"marker": "o", "markersize": 4, "linestyle": "", "markerfacecolor": "none"},
    "first front": {"marker": "o", "markersize": 4, "linestyle": ""},
    "second front": {"marker": "s", "markersize": 6, "linestyle": "", "markerfacecolor": "none"},
    "third front": {"marker": "x", "markersize": 5, "linestyle": ""},
    "stairs": {"drawstyle": "steps-post", "linewidth": 1.6},
    "cloud": {"marker": ".", "markersize": 4, "linestyle": ""},
}
_SPARE_COLOURS = ("#332288", "#999933", "#117733", "#EE3377", "#33BBEE", "#CC3311", "#AA4499")


def lines_of(keys: Iterable[str]) -> dict[str, tuple[str, Any]]:
    """Return the colour and the dashes of each key. Those without their own get spare ones."""
    keys = sorted(set(keys))  # Charts list the same methods in different orders.
    lines = {key: _LINES[key] for key in keys if key in _LINES}
    every_line = product(("-", _DASHED, _DOTTED, _DASH_DOT), _SPARE_COLOURS)
    spare = cycle(
        [
            (colour, dashes)
            for dashes, colour in every_line
            if (colour, dashes) not in lines.values()
        ]
    )
    return lines | {key: next(spare) for key in keys if key not in lines}
