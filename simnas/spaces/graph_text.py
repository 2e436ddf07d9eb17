"""The text of a cell with operations on its nodes, and the pruning of its graph.

The text lists each vertex's operation, then a bar, then the edges as pairs of vertex numbers:
`input maxpool3x3 output | 0-1 1-2`. Pruning drops the vertices that lie on no path from the input
to the output, since they cannot affect the network.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import TypeVar

from simnas.spaces.options import find_ignoring_case
from simnas.support.errors import InputError, excerpt

Edges = tuple[tuple[int, int], ...]
Built = TypeVar("Built")

_EXAMPLE = "input conv3x3-bn-relu maxpool3x3 output | 0-1 0-2 1-3 2-3"
_MOST_SPELLED_VERTICES = 100


def graph_text(operations: Sequence[str], edges: Edges) -> str:
    """Return the text that `parse_graph` reads."""
    spelled_edges = " ".join(f"{source}-{target}" for source, target in edges)
    return f"{' '.join(operations)} | {spelled_edges}"


def parse_graph(text: str, title: str, build: Callable[[Sequence[str], Edges], Built]) -> Built:
    """Return what `build` makes of the operations and edges. Errors name the space `title`."""
    operations, bar, edges = text.partition("|")
    try:
        if not bar:
            raise InputError(f"write the operations, a bar and the edges, as in {_EXAMPLE!r}")
        return build(operations.split(), _parse_edges(edges))
    except InputError as error:
        raise InputError(f"{excerpt(text)} is not a {title} cell: {error}") from None


def check_operations(spelled: Sequence[str], known: Collection[str]) -> list[str]:
    """Return the operations in the letter case of `known`, or refuse any that are unknown."""
    if len(spelled) < 2 or spelled[0].lower() != "input" or spelled[-1].lower() != "output":
        raise InputError("the operations must start with 'input' and end with 'output'")
    inner = [
        name if name in known else find_ignoring_case("operation", name, known)
        for name in spelled[1:-1]
    ]
    return ["input", *inner, "output"]


# A table of a whole space spells only some thousands of wirings, so these two are cached.
@lru_cache(maxsize=1 << 16)
def _parse_edges(text: str) -> Edges:
    edges = []
    for word in text.split():
        if not (match := re.fullmatch(r"([0-9]{1,3})-([0-9]{1,3})", word)):
            raise InputError(f"write an edge as two vertex numbers like 0-1, not {excerpt(word)}")
        edges.append((int(match[1]), int(match[2])))
    return tuple(edges)


@lru_cache(maxsize=1 << 14)
def pruned(
    vertex_count: int, edges: Edges, max_vertices: int, max_edges: int
) -> tuple[tuple[int, ...], Edges]:
    """Return the vertices on a path from the first to the last, and the edges between them.

    The vertices keep their old numbers, while the edges refer to positions in that list. The limits
    apply to what is left.
    """
    if vertex_count > _MOST_SPELLED_VERTICES:
        raise InputError(f"it has {vertex_count} vertices, and the limit is {max_vertices}")
    output = vertex_count - 1
    for a, b in edges:
        if max(a, b) > output:
            raise InputError(f"edge {a}-{b} names a vertex that is not there (0 to {output} are)")
        if a in (b, output) or b == 0:
            raise InputError(f"edge {a}-{b} is a loop, enters the input or leaves the output")
    fed = {0}  # the vertices that the input reaches
    feeding = {output}  # the vertices that reach the output
    found = 0
    while found < len(fed) + len(feeding):
        found = len(fed) + len(feeding)
        fed |= {b for a, b in edges if a in fed}
        feeding |= {a for a, b in edges if b in feeding}
    live = {vertex: number for number, vertex in enumerate(sorted(fed & feeding))}
    if not live:
        raise InputError("no path leads from the input to the output")
    kept = {(live[a], live[b]) for a, b in edges if a in live and b in live}
    if len(live) > max_vertices or len(kept) > max_edges:
        raise InputError(
            f"after pruning it has {len(live)} vertices and {len(kept)} edges, "
            f"and the limits are {max_vertices} and {max_edges}"
        )
    return tuple(live), tuple(kept)
