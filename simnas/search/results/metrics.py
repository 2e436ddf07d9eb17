"""Turning whatever a training gives as its metrics into numbers and texts, which a journal holds.

Nothing here refuses a metric for its form, since the training has been paid for by now.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import isfinite, prod
from numbers import Integral
from typing import Any

from simnas.support.masking import Secrets

Metric = int | float | str | None
Metrics = dict[str, Metric]
"""Each metric by its name. A number that is not finite is None."""

_DEEPEST = 5  # A mapping further down is kept as text. This also ends one that holds itself.
_LONGEST_TEXT = 2000  # A journal stores the metrics at every step, so it takes no large arrays.


def plain_metrics(given: Mapping[Any, Any]) -> Metrics:
    """Return each metric as a number or a text. Those of a nested mapping are named `val.loss`."""
    metrics: Metrics = {}
    for name, value in _flattened(given):
        # A name that the user wrote out is never taken by one that is made here.
        is_own = name in given and given[name] is value
        while name in metrics or (name in given and not is_own):
            name, is_own = name + "_", False
        metrics[name] = _plain(value)
    return metrics


def masked_metrics(metrics: Metrics, cell: object, secrets: Secrets) -> Metrics:
    """Return the metrics of a cell's training without the secrets in their texts."""
    return {
        name: secrets.masked_value(name, metric, cell) if isinstance(metric, str) else metric
        for name, metric in metrics.items()
    }


def as_number(value: Any) -> int | float | None:
    """Return the one number in a scalar, a tensor or a list, or else None. Text is no number."""
    if type(value) is float:  # This is by far the commonest case, so it skips the slower checks.
        return value
    if isinstance(value, list) and len(value) == 1:
        (value,) = value
    with suppress(Exception):  # Each library has its own error for an array of several numbers.
        value = value.item() if hasattr(value, "item") else value
        if not isinstance(value, str | bytes | bytearray):
            number = float(value)
            return int(value) if isinstance(value, Integral) else number
    return None


def storable(text: str) -> str:
    """Replace what UTF-8, and so the journal, cannot hold. A file's name can bring that in."""
    return text.encode(errors="replace").decode()


def _flattened(given: Mapping[Any, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    for key, value in given.items():
        names = (*path, storable(key if isinstance(key, str) else str(key)) or "unnamed")
        if isinstance(value, Mapping) and value and len(names) < _DEEPEST:
            yield from _flattened(value, names)
        else:
            yield ".".join(names), value


def _plain(value: Any) -> Metric:
    if value is None:
        return None
    if isinstance(value, str):
        return storable(value)
    if (number := as_number(value)) is not None:
        return number if isfinite(number) else None
    with suppress(Exception):  # Any object may come here, and its own methods may raise.
        if len(text := _as_text(value)) <= _LONGEST_TEXT:
            return storable(text)
    return _description(value)


def _as_text(value: Any) -> str:
    """Return a list or an array as JSON, and any other object as it prints."""
    if isinstance(value, list | tuple | dict) or hasattr(value, "tolist"):
        return json.dumps(value, default=_for_json, ensure_ascii=False)
    return str(value)


def _for_json(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        return str(value)
    if prod(getattr(value, "shape", ())) > _LONGEST_TEXT:
        raise ValueError("the array is too large to keep")
    return value.tolist()


def _description(value: Any) -> str:
    """Say what a value was that is too large to keep, as in `<Tensor of shape (512, 10)>`."""
    kind = type(value).__name__
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return f"<{kind} of shape {tuple(shape)}>"
    return f"<{kind} of {len(value)} items>" if isinstance(value, list | tuple) else f"<{kind}>"
