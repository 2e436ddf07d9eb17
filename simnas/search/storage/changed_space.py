"""Reading a journal's events in today's space, which the user may have changed since."""

import ast
import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from simnas.search.state.events import (
    Add,
    Ask,
    Claim,
    Discard,
    Event,
    Header,
    Report,
    Respell,
    Retry,
    SetAside,
    Tell,
    respelled,
)
from simnas.spaces.base import Cell, Space
from simnas.spaces.categorical import CategoricalSpace
from simnas.spaces.node_cells import NodeCellSpace
from simnas.spaces.options import labels_by_name
from simnas.spaces.parameters.defaults import cell_with_defaults, given_defaults
from simnas.spaces.parameters.parameter import Parameter
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.errors import InputError

_log = logging.getLogger("simnas")
_PLAIN_KINDS = (ParameterSpace.__name__, CategoricalSpace.__name__)


def added_defaults(events: list[Event], space: Space) -> Respell | None:
    """Return the event that gives stored cells the defaults of the parameters that they lack.

    It is stored, so that those cells keep these values even if the defaults change later.
    """
    cells = {}
    stored = respelled(events) if given_defaults(space) else []
    taken = {event.cell for event in stored if isinstance(event, Ask | Add)}
    for text in sorted(taken):
        with suppress(ValueError):
            cell = cell_with_defaults(text, space)
            # A parameter that comes back may find its cell trained already, and that result stays.
            if not (cell.keys() <= labels_by_name(text).keys() or str(cell) in taken):
                cells[text] = str(cell)
                taken.add(str(cell))
    return Respell(cells) if cells else None


def events_in_space(header: Header, events: list[Event], space: Space, path: Path) -> list[Event]:
    """Return the events with cells for their texts, and warn of those that are cells no more.

    The events of such a text become `SetAside`. A journal of a wholly different space is refused.
    """
    is_same = header.space == space.identity
    if not (is_same or _is_same_kind(header.space, space.unconstrained)):
        raise _another_space(header, path)
    # A cell whose added parameter has been taken out again has the text that it had at first.
    events = [
        new
        if not isinstance(new, Ask | Add | Discard) or new is old or has_cell(space, new.cell)
        else old
        for old, new in zip(events, respelled(events), strict=True)
    ]
    texts = dict.fromkeys(event.cell for event in events if isinstance(event, (Ask, Add)))
    cells, reasons = _parse_all(texts, space)
    if not (is_same or cells or _overlaps(header.space, space.unconstrained)):
        raise _another_space(header, path)
    if reasons:
        _log.warning(
            "%s of the %s cells in %s are set aside, as the space no longer has them. They stay in "
            "the file, and count again if it does. The first: %s",
            *(len(reasons), len(texts), path, reasons[0]),
        )
    return _with_cells(events, cells)


def has_cell(space: Space, spelled: Cell | str) -> bool:
    """Say whether a cell or a text, which may be of another space, is a cell of this one."""
    with suppress(InputError):
        space.cell(spelled)
        return True
    return False


def _is_same_kind(identity: str, space: Space) -> bool:
    """Say whether a cell's text means the same in `space` as in the one with that identity.

    That is known only of simnas's own kinds. A user's space says by its identity that it does not.
    """
    spells_identity = type(space).identity
    if spells_identity is NodeCellSpace.identity:
        return identity.startswith(f"{space.name} (")
    if not isinstance(space, ParameterSpace):
        return False
    names = _definitions_in(identity, space).keys()
    if spells_identity is CategoricalSpace.identity:
        return names == space.parameters.keys()
    return spells_identity is ParameterSpace.identity and not names.isdisjoint(space.parameters)


def _overlaps(identity: str, space: Space) -> bool:
    """Say whether `space` looks like a change of the other one, though they share no trial."""
    if not isinstance(space, ParameterSpace):
        return False
    definitions = _definitions_in(identity, space)
    if not isinstance(space, CategoricalSpace):
        return definitions.keys() == space.parameters.keys()
    return all(_has_any(kind, definitions[name]) for name, kind in space.parameters.items())


def _has_any(parameter: Parameter, labels: Iterable[str]) -> bool:
    for label in labels:
        with suppress(InputError):
            parameter.entry_of(label)
            return True
    return False


def _definitions_in(identity: str, space: ParameterSpace) -> dict[str, Any]:
    """Return what an identity says of each name, or nothing if its cells are spelled otherwise."""
    kind, _, definitions = identity.partition(" ")
    is_categorical = isinstance(space, CategoricalSpace)
    if kind in ([space.name] if is_categorical else [space.name, *_PLAIN_KINDS]):
        with suppress(SyntaxError, ValueError, TypeError):
            return dict(ast.literal_eval(definitions))
    return {}


def _another_space(header: Header, path: Path) -> InputError:
    return InputError(f"{path} is a journal of another space, {header.space}; use another file")


def _parse_all(texts: Iterable[str], space: Space) -> tuple[dict[str, Cell], list[str]]:
    """Return the cell of each text that has one to itself, and why each other text has none."""
    text_of: dict[Cell, str] = {}
    reasons = []
    for text in texts:
        try:
            cell = space.cell(text)
        except InputError as error:
            reasons.append(str(error))
            continue
        if cell in text_of:
            reasons.append(f"{text_of[cell]!r} and {text!r} are one cell now")
        if cell not in text_of or text == str(cell):
            text_of[cell] = text
    return {text: cell for cell, text in text_of.items()}, reasons


def _with_cells(events: list[Event], cells: dict[str, Cell]) -> list[Event]:
    aside = {event.trial for event in events if isinstance(event, Ask) and event.cell not in cells}
    converted: list[Event] = []
    for event in events:
        match event:
            case Ask() if event.trial in aside:
                converted.append(SetAside(event.trial, event.queued))
            case Report() | Claim() | Tell() | Retry() if event.trial in aside:
                converted.append(SetAside(event.trial))
            case Ask() | Add() | Discard() if event.cell in cells:
                converted.append(replace(event, cell=cells[event.cell]))
            case Add() | Discard():
                converted.append(SetAside(None))
            case _:
                converted.append(event)
    return converted
