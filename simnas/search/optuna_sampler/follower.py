"""An algorithm that is kept up to date with one study, whoever runs its trials."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from math import inf, isfinite
from statistics import median

from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from simnas.algorithms.base import Algorithm, Exhausted, Stepwise, Waiting
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.goal import Goal
from simnas.algorithms.result import Result
from simnas.algorithms.stoppers.auto import AutoStopper
from simnas.search.optuna_sampler import translation
from simnas.search.optuna_sampler.axes import Distribution, Positions, ShareAxis
from simnas.search.optuna_sampler.outline import Outline
from simnas.spaces.base import Cell, Space

# A trial is offered this many proposals, and then random cells, before it may be a repeat.
_MOST_PROPOSALS, _MOST_DRAWS = 10, 30
_MOST_CLASHES = 5  # A trial gives way this often to others that were planned at the same moment.


class Follower:
    """Teaches an algorithm the trials of a study, and has it plan the next ones.

    The study is the only record. Whenever the algorithm's knowledge no longer fits it, as when a
    new parameter has come up, a new algorithm is taught everything.

    Args:
        make_algorithm: Makes an algorithm for a space, the number of the trial at hand and a goal.
        given: The only parameters to search, if there are any.
    """

    def __init__(
        self,
        make_algorithm: Callable[[Space, int, Goal], Algorithm],
        given: Mapping[str, Distribution],
    ) -> None:
        self._make_algorithm, self._given = make_algorithm, given
        self._held: frozenset[str] = frozenset()
        self.outline = Outline.of([], given, self._held)
        self.algorithm: Algorithm | None = None
        self._proposed: set[Cell] = set()  # The algorithm itself chose these pending cells.
        # These hold trials and cells by Optuna's numbers.
        self._finished: dict[int, FrozenTrial] = {}
        self._running: dict[int, FrozenTrial] = {}
        self._running_cells: dict[int, Cell] = {}
        self._results: dict[Cell, list[Result]] = {}
        # Cells other than their own would repeat these complete trials.
        self._of_many_cells: list[tuple[FrozenTrial, Result]] = []
        self._curves = AutoStopper()  # It only estimates. The study's pruner does the stopping.
        self._first_use: dict[str, int] = {}
        self._criteria: Criteria | None = None
        self._met: dict[str, list[float]] = {}  # These are each constraint's values within it.

    def catch_up(self, study: Study, trials: list[FrozenTrial]) -> None:
        """Take in what is new among all the trials of the study."""
        unseen = [trial for trial in trials if trial.number not in self._finished]
        ended = [trial for trial in unseen if trial.state.is_finished()]
        running = [trial for trial in unseen if trial.state == TrialState.RUNNING]
        news = ended + [trial for trial in running if self._has_gone_on(trial)]
        self._finished |= {trial.number: trial for trial in ended}
        self._running = {trial.number: trial for trial in running}
        for trial in news:
            self._first_use = dict.fromkeys(trial.params, trial.number) | self._first_use
        has_new_criteria = self._learn_criteria(study, ended)
        if all(map(self.outline.explains, news)) or not self._learn_outline():
            if has_new_criteria:
                self._book_all()
            else:
                for trial in ended:
                    self._book(trial)
        self._mark_pending()

    def hold(self, names: Collection[str]) -> None:
        """Leave those parameters, and no others, to someone else."""
        if self._held != frozenset(names):
            self._held = frozenset(names)
            self._learn_outline()

    def plan(self, study: Study, trial: FrozenTrial) -> Positions:
        """Choose a running trial's cell and store it. The plan is empty if no space is known."""
        for _ in range(_MOST_CLASHES):
            plan = self._new_plan(trial)
            translation.store_plan(plan, trial, study)
            # Each worker writes before it reads, so of two with one cell at least one notices.
            outline = self.outline
            cell = translation.cell_of(trial, outline, plan)
            rivals = self._count_of(cell, trial)
            self.catch_up(study, all_trials(study))
            if self.outline is outline and self._count_of(cell, trial) <= rivals:
                return plan
        return plan if self.outline is outline else {}

    def has_tried_everything(self) -> bool:
        """Return whether every trial that the objective allows has ended."""
        outline = self.outline
        return outline.is_whole and bool(outline.axes) and len(self._results) == outline.space.size

    def may_end_soon(self) -> bool:
        """Return whether so few cells are left that the trials under way may be the last."""
        if not self.outline.axes:
            return False
        size = self.outline.space.size or inf
        return len(self._results) + len(self._running) + 1 >= size

    def _count_of(self, cell: Cell | None, trial: FrozenTrial) -> int:
        """Return how many trials other than that one have a cell, whether finished or running."""
        running = (each for number, each in self._running_cells.items() if number != trial.number)
        return len(self._results.get(cell, ())) + sum(each == cell for each in running)

    def _has_gone_on(self, trial: FrozenTrial) -> bool:
        before = self._running.get(trial.number)
        return before is None or len(before.params) != len(trial.params)

    def _learn_criteria(self, study: Study, ended: list[FrozenTrial]) -> bool:
        """Take in those trials' constraints, and say whether the criteria have changed."""
        for trial in ended:
            for name, value in translation.constraints_of(trial).items():
                met = self._met.setdefault(name, [])
                if isfinite(value) and value <= 0:
                    met.append(value)
        if self._criteria and self._criteria.limits.keys() == self._met.keys():
            return False
        self._criteria = translation.criteria_of(study, self._met)
        return True

    def _learn_outline(self) -> bool:
        """Learn the outline anew. If it has changed, book every trial again and return True."""
        trials = [trial for _, trial in sorted((self._finished | self._running).items())]
        outline = Outline.of(trials, self._given, self._held)
        if outline == self.outline:
            self.outline.others, self.outline.is_whole = outline.others, outline.is_whole
            return False
        self.outline = outline
        self._book_all()
        self._mark_pending()
        return True

    def _book_all(self) -> None:
        self._results, self._of_many_cells, self._curves = {}, [], AutoStopper()
        self._drop_algorithm()
        for trial in self._finished.values():
            self._book(trial)

    def _book(self, trial: FrozenTrial) -> None:
        """Record a finished trial's result, and teach it to the algorithm."""
        cell = translation.cell_of(trial, self.outline)
        if cell is None:
            return
        assert self._criteria is not None
        # Optuna takes a constraint that a trial lacks as met, so it gets a typical value for that.
        lacking = self._met.keys() - translation.constraints_of(trial).keys()
        assumed = {name: median(self._met[name] or [0.0]) for name in lacking}
        result = translation.result_of(trial, self._criteria, self._curves, assumed)
        if trial.state == TrialState.COMPLETE and self._has_many_cells(trial, cell):
            self._of_many_cells.append((trial, result))
        self._record(cell, result)

    def _has_many_cells(self, trial: FrozenTrial, cell: Cell) -> bool:
        """Return whether a trial leaves a part of its cell open: a parameter, or an exact share."""
        names = self.outline.positions_in(cell)
        unused = [name for name in names if name not in trial.params]
        if unused:
            # A trial from before a parameter's first use may be of an older objective.
            return all(self._first_use.get(name, -1) < trial.number for name in unused)
        shares = [name for name in names if isinstance(self.outline.axes[name], ShareAxis)]
        return any(getattr(trial.distributions[name], "step", None) for name in shares)

    def _record(self, cell: Cell, result: Result) -> None:
        results = self._results.setdefault(cell, [])
        results.append(result)
        algorithm = self.algorithm
        if algorithm is None:
            return
        if len(results) == 1:
            if cell not in self._proposed:  # Another worker's result is a warm start.
                algorithm.pending.discard(cell)
            self._proposed.discard(cell)
            algorithm.learn(cell, result)
        elif translation.merged(results).numbers != translation.merged(results[:-1]).numbers:
            self._drop_algorithm()  # An algorithm cannot unlearn a result.

    def _mark_pending(self) -> None:
        """Make the cells of the running trials, and no others, the algorithm's pending ones."""
        cells = {
            number: translation.cell_of(trial, self.outline)
            for number, trial in self._running.items()
        }
        self._running_cells = {number: cell for number, cell in cells.items() if cell is not None}
        if self.algorithm is None:
            return
        pending = {cell for cell in self._running_cells.values() if cell not in self._results}
        if isinstance(self.algorithm, Stepwise) and not self.algorithm.pending <= pending:
            self._drop_algorithm()  # It might wait for ever for a cell that nobody trains.
            return
        self._proposed &= pending
        self.algorithm.pending.clear()
        self.algorithm.pending.update(pending)

    def _drop_algorithm(self) -> None:
        if self.algorithm is not None:
            self.algorithm.close()
        self.algorithm, self._proposed = None, set()

    def _taught_algorithm(self, number: int) -> Algorithm:
        if self.algorithm is None:
            goal = self._criteria.goal() if self._criteria else Goal()
            algorithm = self._make_algorithm(self.outline.space, number, goal)
            for cell, results in self._results.items():
                algorithm.learn(cell, translation.merged(results))
            algorithm.pending.update(set(self._running_cells.values()) - self._results.keys())
            self.algorithm = algorithm
        return self.algorithm

    def _new_plan(self, trial: FrozenTrial) -> Positions:
        """Return a plan that, with what is fixed in the trial, makes it unlike every other."""
        if not self.outline.axes:
            return {}
        for cell in self._candidates(trial.number):
            plan = self.outline.positions_in(cell)
            if (known := self._result_of_a_repeat(plan)) is not None:
                if cell in self._proposed:
                    self._record(cell, known)
                continue
            if not self._count_of(translation.cell_of(trial, self.outline, plan), trial):
                break
        return plan

    def _result_of_a_repeat(self, plan: Positions) -> Result | None:
        for trial, result in self._of_many_cells:
            if translation.would_repeat(plan, trial, self.outline):
                return result
        return None

    def _candidates(self, number: int) -> Iterator[Cell]:
        """Yield the algorithm's next cells, and then random ones, which need not be new."""
        with suppress(Exhausted):
            for _ in range(_MOST_PROPOSALS):
                yield self._propose(self._taught_algorithm(number))
        rng = self._taught_algorithm(number).rng
        for _ in range(_MOST_DRAWS):
            yield self.outline.space.sample(rng)

    def _propose(self, algorithm: Algorithm) -> Cell:
        """Return the algorithm's next cell, or a random new one if it has to wait."""
        try:
            cell = algorithm.propose()
        except Waiting:
            return algorithm.random_cells(1)[0]
        except Exhausted:
            raise
        except BaseException:
            self._drop_algorithm()  # It stopped halfway, so it starts anew from the results.
            raise
        self._proposed.add(cell)
        return cell


def all_trials(study: Study) -> list[FrozenTrial]:
    """Return a study's trials, also those that a Hyperband pruner would hide from its sampler."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)
