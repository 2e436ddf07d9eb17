"""Reading a journal's events in today's space, which the user may have changed since."""

import ast
import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from simnas.search.state.events import Add, Ask, Claim, Event, Header, Report, Retry, SetAside, Tell
from simnas.spaces.base import Cell, Space
from simnas.spaces.categorical import CategoricalSpace
from simnas.spaces.constrained import ConstrainedSpace
from simnas.spaces.node_cells import NodeCellSpace
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.errors import InputError

_log = logging.getLogger("simnas")


def events_in_space(header: Header, events: list[Event], space: Space, path: Path) -> list[Event]:
    """Return the events with cells for their texts, and warn of those that are cells no more.

    The events of such a text become `SetAside`. A journal of a wholly different space is refused.
    """
    is_same = header.space == space.identity
    if not (is_same or _is_same_kind(header.space, space)):
        raise _another_space(header, path)
    texts = dict.fromkeys(event.cell for event in events if isinstance(event, (Ask, Add)))
    cells, reasons = _parse_all(texts, space)
    if not (is_same or cells or _overlaps(header.space, space)):
        raise _another_space(header, path)
    if reasons:
        _log.warning(
            "%s of the %s cells in %s are set aside, as the space no longer has them. They stay in "
            "the file, and count again if it does. The first: %s",
            *(len(reasons), len(texts), path, reasons[0]),
        )
    return _with_cells(events, cells)


def _is_same_kind(identity: str, space: Space) -> bool:
    """Say whether a cell's text means the same in `space` as in the one with that identity.

    That is known only of simnas's own kinds. A user's space says by its identity that it does not.
    """
    if isinstance(space, ConstrainedSpace):
        return _is_same_kind(identity, space.whole)
    if isinstance(space, ParameterSpace):
        return not space.parameters.keys().isdisjoint(_names_in(identity))
    if isinstance(space, CategoricalSpace):
        return space.has_names_of(identity)
    has_plain_identity = type(space).identity is NodeCellSpace.identity
    return has_plain_identity and identity.startswith(f"{space.name} (")


def _overlaps(identity: str, space: Space) -> bool:
    """Say whether `space` looks like a change of the other one, though they share no trial."""
    if isinstance(space, ConstrainedSpace):
        return _overlaps(identity, space.whole)
    if isinstance(space, ParameterSpace):
        return set(space.parameters) == _names_in(identity)
    return isinstance(space, CategoricalSpace) and space.overlaps(identity)


def _names_in(identity: str) -> set[str]:
    """Return the names of a space whose cells are written as name=value, or none for another."""
    kind, _, definitions = identity.partition(" ")
    if kind in (ParameterSpace.__name__, CategoricalSpace.__name__):
        with suppress(SyntaxError, ValueError, TypeError):
            return set(ast.literal_eval(definitions))
    return set()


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
            case Report() | Ask() | Claim() | Tell() | Retry() if event.trial in aside:
                converted.append(SetAside(event.trial))
            case Ask() | Add() if event.cell in cells:
                converted.append(replace(event, cell=cells[event.cell]))
            case Add():
                converted.append(SetAside(None))
            case _:
                converted.append(event)
    return converted
