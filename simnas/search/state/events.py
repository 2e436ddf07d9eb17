"""The things that can happen in a search. Each but `SetAside` is one line of a journal.

Their tags and the names of their fields are the journal's format, so they must not change.
"""

from collections.abc import Sequence
from math import isfinite
from time import time
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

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
    queued: int | None = None
    """The place in the queue from which it was taken, if the user enqueued it."""
    repeat: int = 0
    """From 1 on, it trains a known cell again with another seed."""


class Enqueue(Event, tag="enqueue"):
    """A user wants a cell trained next. Its text may lack some parameters."""

    cell: str
    copy: int = 0
    """How often its worker had enqueued that text before. So a script can run twice."""
    is_default: bool = False
    """Whether it is the cell of all defaults, which goes before all others."""


class Discard(Event, Generic[CellOrText], tag="discard"):
    """An ended trial no longer counts. A result from earlier work has only its cell."""

    trial: int | None
    cell: CellOrText


class Respell(Event, tag="respell"):
    """Earlier cells have new texts, since they got the defaults of parameters that were added."""

    cells: dict[str, str]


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


StoredEvent = (
    Header
    | Conditions
    | Limits
    | Start
    | Ask[str]
    | Claim
    | Report
    | Tell
    | Add[str]
    | Retry
    | Enqueue
    | Discard[str]
    | Respell
)
"""What a line of a journal may be."""


class SetAside(Event):
    """This stands for a journal's event whose cell the space no longer has. It is never stored."""

    trial: int | None
    queued: int | None = None


def respelled(events: Sequence[Event]) -> list[Event]:
    """Return a journal's events with the latest text of each cell."""
    texts: dict[str, str] = {}
    latest_first = []
    for event in reversed(events):
        if isinstance(event, Respell):
            texts = texts | {old: texts.get(new, new) for old, new in event.cells.items()}
        elif texts and isinstance(event, Ask | Add | Discard | Enqueue) and event.cell in texts:
            event = replace(event, cell=texts[event.cell])
        elif texts and isinstance(event, Limits):
            computed = {texts.get(text, text): known for text, known in event.computed.items()}
            event = replace(event, computed=computed)
        latest_first.append(event)
    return latest_first[::-1]
