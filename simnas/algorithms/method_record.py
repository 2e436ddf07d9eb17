"""The record of a search method, as the catalogue lists it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.settings import NetworkSettings, Settings
from simnas.spaces.base import Space


def _same_in_any_space(settings: Settings, space: Space) -> Settings:
    return settings


def _same_for_any_budget(settings: Settings) -> Settings:
    return settings


@dataclass(frozen=True, eq=False)
class Method:
    """All that the rest of simnas knows about one search method."""

    label: str
    """Its name in charts and tables."""
    build: Callable[[Space, np.random.Generator, Any], Algorithm]
    """Makes the algorithm from a space, a generator and settings."""
    settings: Settings
    """The paper's settings for NAS-Bench-101."""
    paper_changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The settings that the paper changes on other benchmarks, by the name of their space."""
    adapt_to_space: Callable[[Any, Space], Settings] = _same_in_any_space
    """Turns `settings` into the defaults for a space."""
    adapt_to_seconds: Callable[[Any], Settings] = _same_for_any_budget
    """Turns any of its settings into those for a budget in seconds."""
    code: str = ""
    """A digest of any code outside simnas that it runs. Stored runs are keyed on it."""

    @property
    def has_predictor(self) -> bool:
        """Whether it predicts the nodes of a similarity network, as SuADE and SuALS do."""
        return isinstance(self.settings, NetworkSettings)
