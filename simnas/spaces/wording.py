"""The words in which spaces name their features, such as "path conv3x3 → conv1x1"."""

from collections.abc import Hashable, Sequence


def plain_name(feature: Hashable) -> str:
    """Name a feature of a user's space: ("layer", 2, "relu") is "layer 2 relu"."""
    if isinstance(feature, tuple):
        return " ".join(map(str, feature))
    return feature if isinstance(feature, str) else f"feature {feature}"


def path_name(operations: Sequence[str]) -> str:
    """Name a path from a cell's input to its output by the operations along it."""
    return f"path {' → '.join(operations or ('input', 'output'))}"


def degree_name(operation: str, degree: int, side: str) -> str:
    """Name a node with that many edges on its side "in" or "out"."""
    return f"{operation} with {degree} {'edge' if degree == 1 else 'edges'} {side}"


def edge_name(operation: str, source: object, target: object) -> str:
    return f"{operation} on edge {source}-{target}"


def span_name(parameter: str, low: object, high: object) -> str:
    """Name a stretch of a parameter's values, with both ends included."""
    start, end = (f"{value:.6g}" if isinstance(value, float) else value for value in (low, high))
    return f"{parameter} = {start}" if low == high else f"{parameter} from {start} to {end}"


def sequence_numbered(number: int, operations: Sequence[str]) -> list[str]:
    """Return the operations that are a number's digits, from the lowest. Digits count from 1."""
    sequence = []
    while number:
        number, digit = divmod(number - 1, len(operations))
        sequence.append(operations[digit])
    return sequence
