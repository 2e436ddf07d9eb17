"""The options that say what an image search is after: limits, a front and varied settings."""

from argparse import ArgumentTypeError, Namespace, _ArgumentGroup
from typing import Any

from simnas.commands.limits import parse_limits
from simnas.commands.parser import names, positive_number, whole_number
from simnas.support.aims import Limit
from simnas.support.errors import InputError, unknown

_COSTS = ("params", "multiply_adds", "latency")
_OTHER_NAMES = {"parameters": "params", "multiply-adds": "multiply_adds", "macs": "multiply_adds"}

SETTING_TYPES = {
    "width": whole_number(5, 10**4),
    "depth": whole_number(1, 100),
    "rate": positive_number,
}
_USUAL_RANGES = {"width": "8..64", "depth": "1..3", "rate": "0.005..0.3"}
_USUAL_DARTS_DEPTHS = "3..8"


def add_goal_options(group: _ArgumentGroup) -> None:
    add = group.add_argument
    add(
        "--limit",
        action="append",
        default=[],
        metavar="'COST<=X'",
        help="as in 'params<=2e6'; may be repeated",
    )
    add("--front", type=names, metavar="COSTS", help="seek the best accuracy at each such cost")
    add(
        "--vary",
        action="append",
        default=[],
        metavar="NAME[=A..B]",
        help="also search width, depth or rate, as in width=8..64; may be repeated",
    )


def limits_of(options: Namespace) -> dict[str, Limit]:
    limits = {}
    for name, limit in parse_limits(options.limit).items():
        if _cost(name) in limits:
            raise InputError(f"the limits give {_cost(name)} two names; use one")
        limits[_cost(name)] = limit
    return limits


def front_of(options: Namespace) -> list[str]:
    """Return the costs that are objectives beside the accuracy, in a fixed order."""
    return sorted(set(map(_cost, options.front or ())), key=_COSTS.index)


def ranges_of(options: Namespace) -> dict[str, Any]:
    """Return the range of each setting that is searched, in a fixed order."""
    # These import Numba, which --help does without.
    from simnas import Float, Int
    from simnas.training.nets.building import LEAST_DARTS_DEPTH

    usual = _USUAL_RANGES | ({"depth": _USUAL_DARTS_DEPTHS} if options.space == "301" else {})
    ranges = {}
    for text in (part for given in options.vary for part in given.split(",")):
        name, _, ends = (part.strip() for part in text.partition("="))
        if name not in usual:
            raise unknown("setting to vary", name, usual)
        if name in ranges:
            raise InputError(f"--vary names {name} twice; keep one")
        for fixed in (name, f"final_{name}"):
            if getattr(options, fixed, None):
                raise InputError(f"--{fixed.replace('_', '-')} fixes what --vary varies; keep one")
        low, high = _ends(name, ends or usual[name])
        if name == "depth" and options.space == "301" and low < LEAST_DARTS_DEPTH:
            raise InputError(f"a DARTS network has {LEAST_DARTS_DEPTH} cells or more; start there")
        ranges[name] = (Float if name == "rate" else Int)(low, high, log=name != "depth")
    return dict(sorted(ranges.items()))


def _ends(name: str, text: str) -> tuple[Any, Any]:
    try:
        low, high = (SETTING_TYPES[name](end.strip()) for end in text.partition("..")[::2])
    except ArgumentTypeError as error:
        raise InputError(
            f"write --vary {name}={_USUAL_RANGES[name]}; at each end {error}"
        ) from None
    if low >= high:
        raise InputError(f"--vary {name}={text} must go from a lower number to a higher one")
    return low, high


def _cost(name: str) -> str:
    cost = _OTHER_NAMES.get(name.lower(), name.lower())
    if cost not in _COSTS:
        raise unknown("cost", name, _COSTS)
    return cost
