"""Matching a search's objectives and limits with those of the journal that it opens."""

import logging
from pathlib import Path

from simnas.algorithms.criteria import Criteria
from simnas.search.results.reading import UNNAMED
from simnas.search.state.events import Header, Limits
from simnas.search.state.history import History
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError

_log = logging.getLogger("simnas")


def new_header(search_id: str, criteria: Criteria, space_identity: str) -> Header:
    objectives = criteria.objectives
    named = {} if list(objectives) == [UNNAMED] else objectives
    direction = next(iter(objectives.values()))
    return Header(JOURNAL.version, search_id, space_identity, direction, named)


def resumed_criteria(header: Header, criteria: Criteria, path: Path) -> Criteria:
    """Refuse a journal of other objectives. A lone one needs a name on only one side."""
    stored = header.directions
    wanted = criteria.objectives
    are_lone = len(stored) == len(wanted) == 1
    if are_lone and list(wanted.values()) != [header.direction]:
        raise InputError(
            f"{path} is a journal of another direction, {header.direction}; use another file"
        )
    if are_lone and UNNAMED in wanted:
        return Criteria(stored, criteria.limits, criteria.known)
    if list(stored.items()) != list(wanted.items()) and not (are_lone and UNNAMED in stored):
        raise InputError(f"{path} is a journal of other objectives, {stored}; use another file")
    return criteria


def changed_limits(stored: History, history: History) -> Limits | None:
    """Return the event that lets a reader of the `stored` trials judge them as `history` does."""
    criteria = history.criteria
    if stored.by_cell and stored.criteria.limits != criteria.limits:
        _log.warning(
            "The limits were %s, and are now %s. All results are kept, and judged by the new ones",
            *(stored.criteria.limits or "none", criteria.limits or "none"),
        )
    if unjudged := sum(map(history.cannot_be_judged, history.by_cell.values())):
        _log.warning(
            "%s results lack a metric that now has a limit. They cannot be best, and the algorithm "
            "does not learn from them",
            unjudged,
        )
    needed = [name for name in criteria.names if name in criteria.known]
    computed = {}
    for trial in history.earlier + history.finished if needed else ():
        metrics = {name: trial.metrics[name] for name in needed}
        old = stored.by_cell.get(str(trial.cell))
        if old and not metrics.items() <= old.metrics.items():
            computed[str(trial.cell)] = metrics
    if computed or stored.criteria.limits != criteria.limits:
        return Limits(criteria.limits, computed)
    return None
