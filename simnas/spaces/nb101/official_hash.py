"""The hash by which the official NAS-Bench-101 files name a cell."""

from collections.abc import Sequence
from hashlib import md5

_LABELS = {"input": -1, "output": -2, "conv3x3-bn-relu": 0, "conv1x1-bn-relu": 1, "maxpool3x3": 2}


def _digest(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()


def official_hash(operations: Sequence[str], edges: Sequence[tuple[int, int]]) -> str:
    """Return the hash of a pruned graph, which does not depend on the order of its vertices.

    A vertex starts with a digest of its degrees and operation. Each round mixes into it the sorted
    digests of its predecessors and of its successors.
    """
    vertices = range(len(operations))
    before = [[source for source, target in edges if target == vertex] for vertex in vertices]
    after = [[target for source, target in edges if source == vertex] for vertex in vertices]
    digests = [
        _digest(str((len(after[vertex]), len(before[vertex]), _LABELS[operations[vertex]])))
        for vertex in vertices
    ]

    def joined(group: list[int]) -> str:
        return "".join(sorted(digests[vertex] for vertex in group))

    for _ in vertices:
        digests = [
            _digest(f"{joined(before[vertex])}|{joined(after[vertex])}|{digests[vertex]}")
            for vertex in vertices
        ]
    return _digest(str(sorted(digests)))
