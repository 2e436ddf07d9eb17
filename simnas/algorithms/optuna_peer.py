"""Any of Optuna's samplers as one of our algorithms, so that it competes by the same rules.

Optuna sees a parameter for each gene of the space. It is imported only when a sampler is asked for.
"""

import inspect
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, make_dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from math import prod
from threading import RLock
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.method_record import Method
from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.settings import PositiveInt, Settings, check_setting
from simnas.spaces.base import Cell, Gene, Space
from simnas.spaces.tabular.space import TableSpace
from simnas.support.arrays import Floats
from simnas.support.errors import InputError, require_extra, unknown
from simnas.support.sources import digest_of

if TYPE_CHECKING:
    from optuna import Study, Trial
    from optuna.samplers import BaseSampler
    from optuna.trial import FrozenTrial

_log = logging.getLogger("simnas")

# These replace Optuna's defaults. Without `group`, TPE models each conditional gene on its own,
# and without `scramble`, QMC visits the same points whatever the seed.
_BETTER_DEFAULTS: dict[str, dict[str, Any]] = {
    "TPESampler": {"multivariate": True, "group": True},
    "QMCSampler": {"scramble": True},
}
_NEEDED_PACKAGES = {"GPSampler": "torch", "CmaEsSampler": "cmaes"}
_ENUMERATING = ("GridSampler", "BruteForceSampler")
# These draw a parameter at random unless every trial has it, so they are shown inactive ones too.
_BLIND_TO_CONDITIONS = ("GPSampler", "CmaEsSampler")
# These learn nothing from results, so no goal is beyond them.
_BLIND_TO_RESULTS = ("RandomSampler", "QMCSampler", *_ENUMERATING)
_SINGLE_MINDED = ("CmaEsSampler",)
_VIOLATIONS = "violations"  # This is the attribute of a trial that holds its constraints' values.
_SUPPLIED_ARGUMENTS = ("seed", "search_space")
_PLAIN_TYPES = {"bool": (bool,), "int": (int,), "float": (float, int), "str": (str,)}
_SEEDS = 2**31
_LARGEST_GRID = 1_000_000
_RANDOM_VECTORS = 200  # This many are tried for a new cell, if the space has no `vector`.
_INACTIVE = 0.5  # Any number would do for a gene that has no effect.
_quiet_lock = RLock()


@dataclass(frozen=True)
class PeerSettings(Settings):
    """Our one setting for a sampler. Its subclass adds the constructor's plain arguments."""

    sampler: ClassVar[str]

    patience: PositiveInt = 10
    """After this many known or infeasible cells in a row, a random one is trained."""

    def __post_init__(self) -> None:
        check_setting("patience", PositiveInt, self.patience)
        for setting in fields(self):
            value, types = getattr(self, setting.name), setting.metadata.get("types")
            if types and type(value) not in types and value is not setting.default:
                raise InputError(f"{setting.name} must be of type {types[0].__name__}: {value!r}")

    def without_effect(self, space: str) -> dict[str, str]:
        return {"group": "multivariate=True"} if vars(self).get("multivariate") is False else {}

    def __reduce__(self) -> tuple[Any, ...]:
        # The subclasses are made on demand, so `pickle` cannot find them by name.
        return _settings_of, (self.sampler, vars(self))


class OptunaPeer(Algorithm):
    """Trains what a sampler proposes, and answers for free where it proposes no new cell.

    A failed or infeasible cell is told minus infinity, as samplers learn nothing from a trial in
    Optuna's own failed state.
    """

    def __init__(self, space: Space, rng: np.random.Generator, settings: PeerSettings) -> None:
        super().__init__(space, rng)
        self.takes_several_objectives = settings.sampler not in _SINGLE_MINDED
        self.settings, self._genes = settings, space.genes()
        has_floats = any(gene.options is None for gene in self._genes)
        self._has_sampled_rows = has_floats and isinstance(space, TableSpace)
        self._open_trials: dict[Cell, list[Trial]] = {}
        self._pruned_at: dict[Cell, int] = {}
        self._results: dict[Cell, Result] = {}
        self._seed = int(rng.integers(_SEEDS))
        with _quietly():
            _make_sampler(settings, space, self._seed)  # This refuses bad settings at once.

    @cached_property
    def study(self) -> "Study":
        """It is made on first use, by when the goal is known."""
        import optuna

        with _quietly():
            # Hyperband draws each trial's bracket from the study's name.
            study = optuna.create_study(
                directions=["maximize"] * self.goal.objectives,
                sampler=_make_sampler(self.settings, self.space, self._seed, self.goal.limits),
                study_name=f"seed {self._seed}",
            )
        # A sampler that runs out of points calls `stop`, which raises outside `optimize`.
        study.stop = lambda: None  # type: ignore[method-assign]
        return study

    def choose(self) -> Cell:
        with _quietly():
            self._tell_warm_start()
            for _ in range(self.settings.patience):
                trial = self.study.ask()
                cell = self._cell_at(self._suggested_vector(trial))
                if cell is None:
                    self._complete(trial, Result(FAILED))
                elif cell in self.values:
                    self.recall(cell)
                    self._tell(trial, cell)
                else:
                    self._open_trials.setdefault(cell, []).append(trial)
                    if self.is_new(cell):
                        return cell
            cell, vector = self._random_cell()
            if vector is not None:
                self._open_trials[cell] = [self._trial_at(vector)]
            return cell

    def learn(self, cell: Cell, result: Result) -> None:
        super().learn(cell, result)
        self._results[cell] = result
        with _quietly():
            for trial in self._open_trials.pop(cell, ()):
                self._tell(trial, cell)

    def should_prune(self, cell: Cell, step: int, merit: float) -> bool:
        """Report a pending cell's merit to the study, and return its pruner's decision."""
        if cell not in self._open_trials:
            return False
        trial = self._open_trials[cell][0]
        with _quietly():
            trial.report(merit, step)
            if trial.should_prune():
                self._pruned_at[cell] = step
        return cell in self._pruned_at

    def _tell(self, trial: "Trial", cell: Cell) -> None:
        """End a trial. It is a pruned one if the study's own pruner stopped its cell."""
        from optuna.trial import TrialState

        result = self._results[cell]
        if cell in self._pruned_at:
            self._note_violations(trial, result)  # A sampler reads those of pruned trials too.
            trial.report(result.merit, self._pruned_at[cell])
            self.study.tell(trial, state=TrialState.PRUNED)
        else:
            self._complete(trial, result)

    def _complete(self, trial: "Trial", result: Result) -> None:
        """Give the study all of a result's numbers. A failure is the worst in each of them."""
        self._note_violations(trial, result)
        count = self.goal.objectives
        self.study.tell(trial, [FAILED] * count if result.failed else result.numbers[:count])

    def _note_violations(self, trial: "Trial", result: Result) -> None:
        if self.goal.limits:
            margins = [FAILED] * self.goal.limits if result.failed else result.margins
            trial.set_user_attr(_VIOLATIONS, [-margin for margin in margins])

    def _cell_at(self, vector: Floats) -> Cell | None:
        """Return the vector's cell. In a table of sampled floats, prefer a row that is untried.

        There a sampler cannot know that its new point is an old row, and would keep returning.
        """
        cell = self.space.decode(vector)
        if cell is None or self.is_new(cell) or not self._has_sampled_rows:
            return cell
        return next(filter(self.is_new, self.space.neighbours(cell)), cell)

    def _tell_warm_start(self) -> None:
        from optuna.samplers import BaseGASampler

        cells, self.unused = self.unused, []
        sampler, trials = self.study.sampler, []
        for cell in cells:
            vector = self.space.vector(cell, self.rng)
            if vector is None:
                _log.warning("Optuna cannot learn from earlier trials: the space has no `vector`.")
                return
            trials.append(self._trial_at(vector))
        if trials and isinstance(sampler, BaseGASampler):
            # It breeds only from trials that have a generation, which it gives to those that it
            # samples. All get theirs before any ends, so that they compete in one generation.
            for frozen in self.study.get_trials(deepcopy=False)[trials[0].number :]:
                sampler.get_trial_generation(self.study, frozen)
        for trial, cell in zip(trials, cells, strict=True):
            self._complete(trial, self._results[cell])

    def _random_cell(self) -> tuple[Cell, Floats | None]:
        """Return a random new cell, and a vector that decodes to it if one can be found."""
        (cell,) = self.random_cells(1)
        if (vector := self.space.vector(cell, self.rng)) is not None:
            return cell, vector
        for vector in self.rng.random((_RANDOM_VECTORS, self.space.dimensions)):
            drawn = self.space.decode(vector)
            if drawn is not None and self.is_new(drawn):
                return drawn, vector
        return cell, None

    def _trial_at(self, vector: Floats) -> "Trial":
        """Start a trial at a point that the sampler did not choose."""
        pairs = zip(self._genes, vector.tolist(), strict=True)
        self.study.enqueue_trial({gene.name: _parameter(gene, value) for gene, value in pairs})
        trial = self.study.ask()
        self._suggested_vector(trial)
        return trial

    def _suggested_vector(self, trial: "Trial") -> Floats:
        """Have the trial suggest every active gene. An option becomes the middle of its part."""
        vector = np.full(len(self._genes), _INACTIVE)
        parts: dict[int, int] = {}  # This holds the part of each active gene that has options.
        wants_all = self.settings.sampler in _BLIND_TO_CONDITIONS
        for at, gene in enumerate(self._genes):
            is_active = all(parts.get(parent) in allowed for parent, allowed in gene.when)
            if not (is_active or wants_all):
                continue
            if gene.options is None:
                vector[at] = trial.suggest_float(gene.name, 0, 1)
                continue
            if gene.ordered:
                rank = trial.suggest_int(gene.name, 0, gene.options - 1)
            else:
                rank = trial.suggest_categorical(gene.name, range(gene.options))
            parts[at] = gene.ascending[rank] if gene.ascending else rank
            vector[at] = (parts[at] + 0.5) / gene.options
        return vector


@cache
def optuna_method(name: str) -> Method:
    """Return the method that runs the sampler of that name, such as "TPESampler"."""
    require_extra("optuna", f"optuna:{name}")
    import optuna

    samplers = _samplers()
    if name not in samplers:
        raise unknown("Optuna sampler", name, samplers)
    package = _NEEDED_PACKAGES.get(name)
    if package and find_spec(package) is None:
        raise InputError(f"optuna:{name} needs {package}; pip install {package}")
    return Method(
        f"Optuna {name.removesuffix('Sampler')}",
        OptunaPeer,
        _settings_class(name, samplers[name])(),
        code=digest_of([f"optuna {optuna.__version__}".encode()]),
    )


def _samplers() -> dict[str, type]:
    """Return Optuna's samplers by name, but for those that need arguments which we cannot give."""
    from optuna import samplers

    return {
        name: kind
        for name, kind in inspect.getmembers(samplers, inspect.isclass)
        if issubclass(kind, samplers.BaseSampler)
        and not inspect.isabstract(kind)
        and all(argument.default is not argument.empty for argument in _arguments(kind))
    }


def _arguments(sampler: type) -> list[inspect.Parameter]:
    """Return the constructor's arguments that are the user's to choose."""
    arguments = inspect.signature(sampler).parameters.values()
    return [argument for argument in arguments if argument.name not in _SUPPLIED_ARGUMENTS]


def _settings_class(name: str, sampler: type) -> type:
    """Make the settings of a sampler, with a field for each flag, number or text that it takes."""
    declared = []
    for argument in _arguments(sampler):
        if types := _PLAIN_TYPES.get(str(argument.annotation).removesuffix(" | None")):
            default = _BETTER_DEFAULTS.get(name, {}).get(argument.name, argument.default)
            metadata = {"types": types}
            declared.append((argument.name, types[0], field(default=default, metadata=metadata)))
    return make_dataclass(
        f"{name}Settings", declared, bases=(PeerSettings,), namespace={"sampler": name}, frozen=True
    )


def _settings_of(name: str, values: Mapping[str, Any]) -> Settings:
    return optuna_method(name).settings.updated(values)


def _make_sampler(
    settings: PeerSettings, space: Space, seed: int, limits: int = 0
) -> "BaseSampler":
    from optuna import samplers

    name, genes = settings.sampler, space.genes()
    left_out = {"patience", *settings.without_effect(space.name)}
    arguments = {key: value for key, value in vars(settings).items() if key not in left_out}
    counts = {gene.name: gene.options for gene in genes if gene.options is not None}
    if name in _ENUMERATING and len(counts) < len(genes):
        raise InputError(f"{name} cannot list the continuous genes of {space.title}; use another")
    if name == "GridSampler":
        if prod(counts.values()) > _LARGEST_GRID:
            raise InputError(f"{name} takes up to {_LARGEST_GRID:,} points; use RandomSampler")
        arguments["search_space"] = {gene: range(count) for gene, count in counts.items()}
    if limits and name not in _BLIND_TO_RESULTS:
        if "constraints_func" not in inspect.signature(getattr(samplers, name)).parameters:
            raise InputError(f"{name} cannot keep to limits; use TPESampler or NSGAIISampler")
        arguments["constraints_func"] = _violations
    try:
        return getattr(samplers, name)(seed=seed, **arguments)
    except ValueError as error:
        raise InputError(f"{name} refuses its settings: {error}") from None


def _violations(trial: "FrozenTrial") -> list[float]:
    return trial.user_attrs[_VIOLATIONS]


def _parameter(gene: Gene, value: float) -> float:
    """Return the value of Optuna's parameter for a gene's number from 0 to 1."""
    if gene.options is None:
        return value
    part = min(int(value * gene.options), gene.options - 1)
    return gene.ascending.index(part) if gene.ascending else part


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence Optuna for a while. The lock keeps threads from restoring each other's silence."""
    import optuna

    with _quiet_lock, warnings.catch_warnings(action="ignore"):
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            yield
        finally:
            optuna.logging.set_verbosity(verbosity)
