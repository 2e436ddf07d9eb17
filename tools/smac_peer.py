"""SMAC3 as a peer in `simnas compare`, under the rules that Optuna's samplers have.

    pip install smac
    simnas compare results.csv --minimize loss --algorithms subo,tools/smac_peer.py:SMAC3

It is SMAC's facade for hyperparameters, a random forest with expected improvement. The rules are in
docs/optuna.md. It takes one objective and one trial at a time.
"""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ConfigSpace import AndConjunction, Categorical, ConfigurationSpace, Float, InCondition, Integer
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.model.random_forest import RandomForest
from smac.runhistory import TrialValue

from simnas import Algorithm, Space
from simnas.spaces.base import Cell, Gene
from simnas.spaces.tabular.space import TableSpace

_MOST_TRIALS = 10_000  # The comparison holds the budget, so SMAC's own must never end.
_INACTIVE = 0.5  # Any number would do for a gene that has no effect.


class SMAC3(Algorithm):
    """Trains what SMAC proposes, and answers for free where it proposes no new cell."""

    # SMAC's own start is a quarter of the budget, which would leave its model unused at 25 trials.
    initial = 10
    retrain_after = 8
    patience = 10

    _smac: Any = None

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        super().__init__(space, rng)
        self._genes = space.genes()
        has_floats = any(gene.options is None for gene in self._genes)
        self._has_sampled_rows = has_floats and isinstance(space, TableSpace)
        self._folder = TemporaryDirectory()
        self._untold: list[tuple[Any, Cell | None]] = []

    def choose(self) -> Cell:
        self._smac = self._smac or self._started()
        for _ in range(self.patience):
            self._tell_what_is_known()
            try:
                trial = self._smac.ask()
            except (ConfigurationSpaceExhaustedException, StopIteration):
                break
            cell = self._cell_at(trial.config)
            self._untold.append((trial, cell))
            if cell is not None and self.is_new(cell):
                return cell
        return self.random_cells(1)[0]

    def close(self) -> None:
        self._folder.cleanup()

    def _started(self) -> Any:
        logging.getLogger("smac").setLevel(logging.ERROR)
        scenario = Scenario(
            _configuration_space(self._genes),
            output_directory=Path(self._folder.name),
            # A cell is trained once, so SMAC must not spend its trials on repeats.
            deterministic=True,
            n_trials=_MOST_TRIALS,
            seed=int(self.rng.integers(2**31)),
        )
        return Facade(
            scenario,
            model=_forest(scenario),
            initial_design=Facade.get_initial_design(scenario, n_configs=self.initial),
            config_selector=Facade.get_config_selector(scenario, retrain_after=self.retrain_after),
            logging_level=False,
        )

    def _tell_what_is_known(self) -> None:
        """Tell the open trials. SMAC's forest needs finite costs, so a failure gets the worst."""
        merits = [merit for merit in self.values.values() if np.isfinite(merit)]
        if not merits:
            return
        for trial, cell in self._untold:
            merit = max(self.values.get(cell, -np.inf), min(merits))
            self._smac.tell(trial, TrialValue(cost=-merit), save=False)
        self._untold = []

    def _cell_at(self, configuration: Any) -> Cell | None:
        """Return the proposal's cell. In a table of sampled floats, prefer an untried row."""
        vector = [_place(gene, configuration.get(gene.name)) for gene in self._genes]
        cell = self.space.decode(np.array(vector))
        if cell is None or self.is_new(cell) or not self._has_sampled_rows:
            return cell
        return next(filter(self.is_new, self.space.neighbours(cell)), cell)


def _forest(scenario: Scenario) -> RandomForest:
    """Return the facade's own forest, without the memory for a million leaves in every tree.

    Clearing that memory would be most of SMAC's time, and no tree has more leaves than trials.
    """
    return RandomForest(
        scenario.configspace,
        n_trees=10,
        ratio_features=1.0,
        min_samples_split=2,
        min_samples_leaf=1,
        max_leaf_nodes=_MOST_TRIALS,
        log_y=True,
        n_jobs=1,  # Threads slow small forests down, and would escape the count of CPU time.
        seed=scenario.seed,
    )


def _configuration_space(genes: list[Gene]) -> ConfigurationSpace:
    parameters = [_parameter(gene) for gene in genes]
    space = ConfigurationSpace()
    space.add(parameters)
    for gene, parameter in zip(genes, parameters, strict=True):
        conditions = [
            InCondition(parameter, parameters[at], [_rank(genes[at], part) for part in parts])
            for at, parts in gene.when
        ]
        if conditions:
            space.add(AndConjunction(*conditions) if len(conditions) > 1 else conditions[0])
    return space


def _parameter(gene: Gene) -> Any:
    if gene.options is None:
        return Float(gene.name, (0.0, 1.0))
    if gene.ordered and gene.options > 1:
        return Integer(gene.name, (0, gene.options - 1))
    return Categorical(gene.name, list(range(gene.options)))


def _rank(gene: Gene, part: int) -> int:
    return gene.ascending.index(part) if gene.ascending else part


def _place(gene: Gene, value: float | None) -> float:
    """Return the gene's number from 0 to 1. An option becomes the middle of its part."""
    if value is None:
        return _INACTIVE
    if gene.options is None:
        return value
    part = gene.ascending[int(value)] if gene.ascending else value
    return (part + 0.5) / gene.options
