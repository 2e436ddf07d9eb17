"""The algorithm that a user has chosen for a search, with its seed and its settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from simnas.algorithms.base import Algorithm
from simnas.algorithms.catalogue import (
    MethodSpec,
    choose_settings,
    for_budget,
    lasting_name,
    make_algorithm,
    method,
)
from simnas.algorithms.goal import Goal
from simnas.algorithms.settings import Settings
from simnas.search.state.events import Event, Start, stored_settings
from simnas.spaces.base import Space
from simnas.support.users_code import with_full_path


def last_start(events: Sequence[Event]) -> Start | None:
    """Return the event at which the latest algorithm started, if any has."""
    return next((event for event in reversed(events) if isinstance(event, Start)), None)


class AlgorithmChoice:
    """Makes that algorithm, as often as a search has to start it anew."""

    def __init__(
        self,
        algorithm: MethodSpec,
        space: Space,
        seed: int,
        settings: str | Mapping[str, Any] | None,
        changes: Mapping[str, Any],
    ) -> None:
        self._spec = with_full_path(algorithm)
        # It is looked up once, so that an edit to a user's file cannot change a search under way.
        self.method = method(algorithm)
        self.settings: Settings = choose_settings(self.method, space, settings, changes)
        # The kind of budget may change other settings, but never those that the user chose.
        self._chosen = {**(settings if isinstance(settings, Mapping) else {}), **changes}
        self.start = Start(lasting_name(algorithm), seed, stored_settings(self.settings))
        """The event that stands for this choice in a journal."""

    def make(self, space: Space, goal: Goal) -> Algorithm:
        return make_algorithm(self.method, space, self.start.seed, self.settings, goal)

    def adapt_to_seconds(self) -> bool:
        """Take the settings for a budget in seconds, and say whether they are new."""
        earlier = self.settings
        self.settings, self.start = self._for_seconds()
        return self.settings != earlier

    def adapt_to(self, events: Sequence[Event]) -> None:
        """Take the settings for a budget in seconds if the events' last algorithm had them."""
        if last_start(events) == self._for_seconds()[1]:
            self.adapt_to_seconds()

    def _for_seconds(self) -> tuple[Settings, Start]:
        settings = for_budget(self.method, self.settings, in_seconds=True).updated(self._chosen)
        return settings, replace(self.start, settings=stored_settings(settings))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the classes that are made at run time for a user's own algorithm."""
        return vars(self) | {"method": None, "settings": vars(self.settings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.method = method(self._spec)
        self.settings = self.method.settings.updated(state["settings"])
