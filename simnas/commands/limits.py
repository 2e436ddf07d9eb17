"""Limits as a command line or a suite file writes them, such as `params<=2e6`."""

import re
from collections.abc import Iterable
from math import isfinite

from simnas.commands.parser import number_or_nan
from simnas.support.aims import Limit
from simnas.support.errors import InputError

_LIMIT = re.compile(r"([^<>=]+)(<=|>=)([^<>=]+)")


def parse_limits(texts: Iterable[str] | None) -> dict[str, Limit]:
    """Return the lowest and the highest value that each metric may have. None leaves it open."""
    limits: dict[str, Limit] = {}
    for text in texts or ():
        metric, relation, bound = _parts(text)
        low, high = limits.get(metric, (None, None))
        if (high if relation == "<=" else low) is not None:
            raise InputError(f"there are two limits of the form {metric}{relation}; keep one")
        low, high = (low, bound) if relation == "<=" else (bound, high)
        if low is not None and high is not None and low > high:
            raise InputError(f"no {metric} is both >={low:g} and <={high:g}; change one limit")
        limits[metric] = low, high
    return limits


def _parts(text: str) -> tuple[str, str, float]:
    """Return the metric, the relation and the number of one limit."""
    match = _LIMIT.fullmatch(text.strip())
    if match is None:
        raise InputError(
            f"the limit {text!r} must be a metric, then <= or >=, then a number. Put it in "
            "quotes, as in 'params<=2e6', since a shell takes < and > for itself"
        )
    metric, relation, number = (part.strip() for part in match.groups())
    if not isfinite(bound := number_or_nan(number)):
        raise InputError(f"the limit {text!r} must end in a plain number, such as 2e6 or 0.5")
    return metric, relation, bound
