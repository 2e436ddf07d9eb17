"""Making `Hint`s of what a user has: an earlier search, a journal, a predictor or a function."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from math import isfinite, nan
from os import PathLike
from statistics import fmean
from typing import Any

import numpy as np

from simnas.algorithms.criteria import Criteria
from simnas.algorithms.goal import Hint
from simnas.algorithms.result import FAILED
from simnas.search.results.reading import UNNAMED
from simnas.search.standalone_predictor import Predictor
from simnas.search.state.trial import Trial
from simnas.search.storage.changed_space import has_cell
from simnas.search.transfer.projection import projected
from simnas.search.views.journal_view import read_journal
from simnas.search.views.viewable import Viewable
from simnas.spaces.base import Cell, Space
from simnas.support.aims import SIGNS
from simnas.support.arrays import Floats
from simnas.support.errors import InputError, excerpt
from simnas.support.users_code import plain_text
from simnas.surrogates.transfer import EarlierResults

_log = logging.getLogger("simnas")
_FEWEST_RESULTS = 2


def make_hints(given: Any, space: Space, criteria: Criteria) -> tuple[Hint, ...]:
    """Return a hint for each thing in a list, or for a lone one, on the cells of that space."""
    sources = given if isinstance(given, list | tuple) and not isinstance(given, Hint) else [given]
    return tuple(
        _hint(source, f"hint {number}", space, criteria) for number, source in enumerate(sources, 1)
    )


def _hint(source: Any, name: str, space: Space, criteria: Criteria) -> Hint:
    if isinstance(source, Hint):
        return source
    if isinstance(source, str | PathLike):
        source, name = read_journal(source), f"{name} ({source})"
    if isinstance(source, Viewable):
        return _from_results(source, name, space, criteria)
    if isinstance(source, Predictor):
        source.predict([])  # One that has not been fitted is refused now.
        return Hint(_Predictions(source, name))
    if callable(source):
        return Hint(_Scores(source, name))
    raise InputError(
        f"{name} must be a Search, a journal, a fitted Predictor or a function of a cell, "
        f"not {excerpt(plain_text(source))}"
    )


def _from_results(earlier: Viewable, name: str, space: Space, criteria: Criteria) -> Hint:
    """Model the earlier objective of the same name, or else the first one."""
    wanted = next(iter(criteria.objectives))
    metric = wanted if wanted in earlier.objectives else earlier.objective_name
    # A journal that had the wrong direction must not lead to its worst cells.
    is_same_metric = metric == wanted != UNNAMED
    sign = SIGNS[(criteria.objectives if is_same_metric else earlier.objectives)[metric]]
    trials = earlier.earlier + earlier.trials
    merits_of: dict[Cell | None, list[float]] = defaultdict(list)
    for trial in trials:
        merits_of[projected(trial.cell, space)].append(_merit(trial, metric, sign, earlier))
    lost = len(merits_of.pop(None, ()))
    merits = np.array([fmean([*filter(isfinite, own)] or [FAILED]) for own in merits_of.values()])
    if np.isfinite(merits).sum() < _FEWEST_RESULTS:
        raise InputError(
            f"{name} needs results for {_FEWEST_RESULTS} cells or more that are like this space's; "
            f"it has {len(trials)} trials, of which {lost} are not. Leave it out"
        )
    if lost:
        _log.warning(
            "%s of the %s trials of %s are left out, as this space has no cell like theirs",
            *(lost, len(trials), name),
        )
    model = EarlierResults(space.unconstrained, list(merits_of), merits)
    favourites = [
        cell for cell in model.best_cells if has_cell(space, cell) and criteria.admits(cell)
    ]
    return Hint(model.scores, is_directed=True, favourites=favourites)


def _merit(trial: Trial, metric: str, sign: int, earlier: Viewable) -> float:
    if trial.state == "failed":
        return FAILED
    value = trial.numbers(earlier.objective_name).get(metric)
    if metric == earlier.objective_name and value is None:
        value = trial.estimate
    return FAILED if value is None else sign * value


class _Gaps:
    """Warns the first time that a hint has no score for some cells."""

    def __init__(self, name: str) -> None:
        self._name, self._has_warned = name, False

    def note(self, reasons: list[str], count: int) -> None:
        if reasons and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "There is no score from %s for %s of %s cells, which count as typical. "
                "The first: %s. This is said only once",
                *(self._name, len(reasons), count, reasons[0]),
            )


class _Scores:
    """Scores cells by a user's function, which may fail for some."""

    def __init__(self, function: Callable[[Cell], Any], name: str) -> None:
        self._function, self._gaps = function, _Gaps(name)

    def __call__(self, cells: Sequence[Cell]) -> Floats:
        scores, reasons = np.full(len(cells), nan), []
        for place, cell in enumerate(cells):
            try:
                given = self._function(cell)
                score = nan if given is None else float(given)
            except Exception as error:
                reasons.append(f"{error!r} for {cell}")
                continue
            if isfinite(score):
                scores[place] = score
            else:
                reasons.append(f"it gave {given} for {cell}")
        self._gaps.note(reasons, len(cells))
        return scores


class _Predictions:
    """Scores cells by a predictor, whose own space may differ."""

    def __init__(self, predictor: Predictor, name: str) -> None:
        self._predictor, self._gaps = predictor, _Gaps(name)

    def __call__(self, cells: Sequence[Cell]) -> Floats:
        projections, reasons = {}, []
        for place, cell in enumerate(cells):
            projection = projected(cell, self._predictor.space)
            if projection is not None and has_cell(self._predictor.space, projection):
                projections[place] = projection
            else:
                reasons.append(f"its space has no cell like {cell}")
        self._gaps.note(reasons, len(cells))
        scores = np.full(len(cells), nan)
        scores[list(projections)] = self._predictor.predict(projections.values())
        return scores
