"""The form in which objectives and limits are given, to a search or to a table."""

from collections.abc import Mapping
from math import inf, isnan
from numbers import Real
from typing import Any

from simnas.support.errors import InputError, excerpt

SIGNS = {"maximize": 1, "minimize": -1}
"""For each direction, the factor that turns a value into a merit."""
MOST_OBJECTIVES = 4

Limit = tuple[float | None, float | None]
"""The least and the most that a metric may be, both included. None leaves that side open."""


def checked_limits(limits: Any) -> dict[str, Limit]:
    """Return a user's limits as floats, with None for every open side, or refuse them."""
    if limits is None:
        return {}
    if not is_by_name(limits):
        raise InputError(f'limits must be like {{"megabytes": (None, 4)}}, not {excerpt(limits)}')
    return {name: _checked_limit(name, limit) for name, limit in limits.items()}


def _checked_limit(name: str, limit: Any) -> Limit:
    is_pair = isinstance(limit, tuple | list) and len(limit) == 2
    if not (is_pair and all(bound is None or _is_bound(bound) for bound in limit)):
        raise InputError(
            f"the limit on {name!r} must be (least, most), with None for an open side, as in "
            f"(None, 4), not {excerpt(limit)}"
        )
    least = -inf if limit[0] is None else float(limit[0])
    most = inf if limit[1] is None else float(limit[1])
    if least > most or least == inf or most == -inf:
        raise InputError(f"nothing can meet the limit {limit} on {name!r}; give (least, most)")
    if (least, most) == (-inf, inf):
        raise InputError(f"the limit on {name!r} is open on both sides; give a bound, or drop it")
    return (None if least == -inf else least, None if most == inf else most)


def _is_bound(bound: Any) -> bool:
    return isinstance(bound, Real) and not isnan(bound)


def is_by_name(given: Any) -> bool:
    return isinstance(given, Mapping) and all(isinstance(name, str) and name for name in given)
