"""The cells that a search has met, numbered as the nodes of its similarity network."""

from collections.abc import Sequence

from simnas.cate.index import CateIndex
from simnas.encoding import JaccardIndex
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats

NO_NODE = -1
"""The node of an infeasible cell, which a space decodes as None."""
_UNSEEN = -2


class Solutions:
    """Numbers cells as nodes, and measures the distances between them.

    Two cells at distance 0 are twins. Unless `merge_twins` is off, a twin of a node's cell counts
    as that node.
    """

    def __init__(self, index: JaccardIndex | CateIndex) -> None:
        self.cells: list[Cell] = []
        """The cell of each node."""
        self._index = index
        self._node_of: dict[Cell | None, int] = {None: NO_NODE}
        self.is_known = self._node_of.__contains__
        """Tells whether a cell has a node. It is the dict's own method, for speed."""

    def admit(
        self, cells: Sequence[Cell | None], merge_twins: bool = True
    ) -> tuple[list[int], Floats]:
        """Return each cell's node, and the distances from each new node to the nodes before it."""
        nodes = [self._node_of.get(cell, _UNSEEN) for cell in cells]
        unseen = [at for at, node in enumerate(nodes) if node == _UNSEEN]
        numbers, distances = self.admit_unknown([cells[at] for at in unseen], merge_twins)
        for at, node in zip(unseen, numbers, strict=True):
            nodes[at] = node
        return nodes, distances

    def admit_unknown(
        self, cells: Sequence[Cell], merge_twins: bool = True
    ) -> tuple[list[int], Floats]:
        """Do as `admit` does, for cells of which the caller knows that none `is_known`."""
        nodes, distances = self._index.add(cells, merge_twins)
        for at, node in enumerate(nodes):
            is_new_node = node == len(self.cells)
            if is_new_node:
                self.cells.append(cells[at])
                self._node_of[cells[at]] = node
        return nodes, distances

    def forget(self, nodes: Sequence[int]) -> None:
        """Let those nodes' cells be admitted again, as new nodes."""
        if nodes:
            self._index.forget(nodes)
        for node in nodes:
            del self._node_of[self.cells[node]]
