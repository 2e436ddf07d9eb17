"""The things that can happen in a search. Each but `SetAside` is one line of a journal.

Their tags and the names of their fields are the journal's format, so they must not change.
"""

from math import isfinite
from time import time
from typing import Any, Generic, TypeVar

import msgspec

from simnas.search.results.metrics import Metrics
from simnas.search.results.reading import UNNAMED
from simnas.support.masking import masked_setting
from simnas.support.users_code import plain_text

# A search's events hold the cell itself, and a journal's hold its text.
CellOrText = TypeVar("CellOrText")


class Event(msgspec.Struct, tag_field="event", omit_defaults=True):
    """The base of all events. In JSON, the field "event" says which kind one is."""


class Header(Event, tag="simnas journal"):
    """A journal's first line says which search it belongs to."""

    version: int
    id: str
    space: str
    """The space's `identity`."""
    direction: str
    """The first objective's direction."""
    objectives: dict[str, str] = {}
    """Each objective's direction by its name, if the user named them."""

    @property
    def directions(self) -> dict[str, str]:
        """Each objective's direction by its name, also if the only one has no name."""
        return self.objectives or {UNNAMED: self.direction}


class Limits(Event, tag="limits"):
    """These limits replace any earlier ones, for all trials."""

    limits: dict[str, tuple[float | None, float | None]]
    computed: dict[str, Metrics] = {}
    """The known metrics that earlier lines lack or have otherwise, by the text of their cell."""


class Conditions(Event, tag="conditions"):
    """Later trials are trained under these conditions."""

    steps: int | None
    code: dict[str, str] = {}
    """The digest of each definition or file of the objective by its name, once that is known."""
    final: str = "last"
    """Which point of a curve is its result."""


class Start(Event, tag="start"):
    """An algorithm starts here, from all results so far."""

    algorithm: str
    seed: int
    settings: dict[str, Any]


def stored_settings(settings: object) -> dict[str, Any]:
    """Return the settings as a `Start` holds them. What JSON would change is held as text."""
    return {name: masked_setting(name, _stored(value)) for name, value in vars(settings).items()}


def _stored(value: Any) -> Any:
    if isinstance(value, float) and not isfinite(value):
        return str(value)
    return None if value is None else plain_text(value)


def now() -> float:
    """Return the time as events hold it, in seconds since 1970."""
    return round(time(), 3)


class Ask(Event, Generic[CellOrText], tag="ask"):
    """A cell was handed out as the trial with this number, whose first `Attempt` begins."""

    trial: int
    cell: CellOrText
    started: float | None = None
    worker: str | None = None
    owner: str | None = None
    in_run: bool = False
    seed: int | None = None


class Claim(Event, tag="claim"):
    """A pending trial changed hands. With an owner it gets a new `Attempt`, and else it is free."""

    trial: int
    owner: str | None = None
    in_run: bool = False
    deaths: int = 0
    started: float | None = None
    worker: str | None = None
    after: int | None = None
    """How many attempts the trial had. Of two workers that claim it at once, only one is right."""


class Report(Event, tag="report"):
    """A pending trial reached a step. That replaces its value there, and all later reports."""

    trial: int
    step: int
    value: float | None
    metrics: Metrics = {}
    """Only those that were given at this step."""
    seconds: float | None = None
    """The training time so far."""


class Tell(Event, tag="tell"):
    """A pending trial ended. It has no value if it failed or was stopped."""

    trial: int
    value: float | None
    seconds: float | None = None
    error: str | None = None
    traceback: str | None = None
    in_run: bool = False
    """Whether `Search.run` saw it fail. A failure that the user told is never in doubt."""
    metrics: Metrics = {}
    estimate: float | None = None
    """Only a stopped trial has one. It is stored so that a later stopper cannot change the past."""
    started: float | None = None
    ended: float | None = None
    worker: str | None = None
    deviation: float | None = None
    """How far off the estimate may be."""


class Retry(Event, tag="retry"):
    """A failed trial is pending again."""

    trial: int


class Add(Event, Generic[CellOrText], tag="add"):
    """A result from earlier work was given. It has no value if that training failed."""

    cell: CellOrText
    value: float | None
    seconds: float | None = None
    metrics: Metrics = {}


class SetAside(Event):
    """This stands for a journal's event whose cell the space no longer has. It is never stored."""

    trial: int | None
