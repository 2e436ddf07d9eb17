"""What a chart is made of."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats


class Curve(NamedTuple):
    x: Floats
    y: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Series:
    label: str
    curve: Curve
    colour: str
    """An algorithm's name, whose colour is the same in every figure, or another palette key."""
    style: str | None = None
    """By default, the algorithm's own."""


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    source: str
    zoom: bool = False
    """Cut off the steep start, so that the differences at the end can be seen."""


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    panels: list[Panel]
    notes: list[str] = field(default_factory=list)
    shared_legend: bool = False


def plain_line(x: Floats, y: Floats) -> Curve:
    return Curve(x, y, *np.full((2, len(x)), np.nan))
