"""What a search needs from its script's output, and the failure to give it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simnas.search.results.reading import SECONDS, STEP

EPOCH = "epoch"
"""It counts the steps of a script that prints no `step`, if a full training's length is given."""
OMISSION = "the script printed no"
"""How the error begins if a script ends well, but leaves out a needed metric."""


class ScriptFailed(Exception):
    """A trial's script gave no result."""


class Expected(NamedTuple):
    """What a search needs from its script."""

    objectives: Sequence[str]
    """A curve is that of the first."""
    limited: Sequence[str] = ()
    steps: int | None = None
    step_name: str | None = None
    """The name under which the script counts its steps, if the user has given it."""
    patterns: Mapping[str, re.Pattern[str]] = {}
    """The user's own way to find a name's number, which is the pattern's one group."""

    @property
    def needed(self) -> list[str]:
        return list(dict.fromkeys([*self.objectives, *self.limited]))

    @property
    def text_counters(self) -> list[str]:
        """The names that may count the steps in free text."""
        if self.step_name:
            return [self.step_name]
        return [name for name in (STEP, EPOCH) if self.steps or name in self.patterns]

    @property
    def text_metrics(self) -> list[str]:
        """The names to read from free text, where `seconds` might be the time of anything."""
        asked = [name for name in self.needed if name != SECONDS]
        further = [name for name in self.patterns if name not in self.text_counters]
        return list(dict.fromkeys(asked + further))
