"""The space that the trials of a study have shown so far."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self
from urllib.parse import quote

from optuna.trial import FrozenTrial, TrialState

from simnas.search.optuna_sampler.axes import Axis, Condition, Distribution, Positions, axis_for
from simnas.search.optuna_sampler.conditions import is_met, learn_condition
from simnas.spaces.base import Cell
from simnas.spaces.parameters.space import ParameterSpace

_MOST_POSITIONS_OF_A_PARENT = 1000  # A condition lists the positions that it allows.


@dataclass
class Outline:
    """The parameters to search, and when each exists. Equal outlines have the same space."""

    axes: dict[str, Axis] = field(default_factory=dict)
    """The axis of each parameter that can vary, in the order in which they first came up."""
    conditions: dict[str, Condition] = field(default_factory=dict)
    """When each exists. One that has no entry comes and goes by a rule that was not found.

    Every cell has such a parameter, which has no effect in the trials that do not ask for it.
    """
    others: dict[str, Axis | None] = field(default_factory=dict, compare=False)
    """The parameters that are not searched: the axis of a constant, or None for one left out."""
    is_whole: bool = field(default=False, compare=False)
    """Whether the cells are exactly the trials that the objective has been seen to allow."""

    @classmethod
    def of(
        cls, trials: Sequence[FrozenTrial], given: Mapping[str, Distribution], held: Collection[str]
    ) -> Self:
        """Learn the outline of some trials.

        Args:
            trials: The trials, the oldest first. They need not have ended.
            given: The only parameters to search, if there are any.
            held: Parameters to leave out.
        """
        outline = cls(is_whole=True)
        for name, distributions in _distributions(trials, given).items():
            axis = axis_for(distributions)
            if name in held or (given and name not in given):
                outline.others[name] = None
                outline.is_whole &= all(each.single() for each in distributions)
                continue
            low, high = axis.ends
            (outline.axes if low < high else outline.others)[name] = axis
            outline.is_whole &= all(each == distributions[0] for each in distributions)
        outline._learn_conditions(trials)
        outline.is_whole &= len(outline.conditions) == len(outline.axes)
        return outline

    @cached_property
    def space(self) -> ParameterSpace:
        """The space whose cells hold positions on the axes."""
        parameters = {}
        for name, key in self._keys.items():
            condition = self.conditions.get(name, {})
            when = {self._keys[parent]: allowed for parent, allowed in condition.items()}
            parameters[key] = self.axes[name].parameter(when or None)
        return ParameterSpace(parameters)

    @cached_property
    def _keys(self) -> dict[str, str]:
        """Each parameter's name in the space. Optuna allows names that a cell's text does not."""
        return {name: quote(name) or "%" for name in self.axes}

    def cell(self, positions: Positions) -> Cell:
        """Return the cell at those positions. A parameter that has none gets its lowest."""
        return self.space.cell(
            {key: positions.get(name, self.axes[name].ends[0]) for name, key in self._keys.items()}
        )

    def positions_in(self, cell: Cell) -> Positions:
        """Return the positions of the parameters that exist in a cell."""
        return {name: cell[key] for name, key in self._keys.items() if key in cell}

    def positions(self, trial: FrozenTrial) -> Positions | None:
        """Return the positions of a trial's parameters, or None if one is off its axis."""
        positions = {}
        for name in self.axes.keys() & trial.params.keys():
            position = self.axes[name].position(trial.params[name], trial.distributions[name])
            if position is None:
                return None
            positions[name] = position
        return positions

    def explains(self, trial: FrozenTrial) -> bool:
        """Return whether a trial shows no new parameter or range, and keeps to the conditions."""
        for name, distribution in trial.distributions.items():
            if name not in self.axes and name not in self.others:
                return False
            axis = self.axes.get(name) or self.others[name]
            if axis is not None and not axis.serves(distribution):
                return False
        positions = self.positions(trial)
        if positions is None:
            return True
        expected = {name for name, when in self.conditions.items() if is_met(when, positions)}
        found = self.conditions.keys() & positions.keys()
        return found == expected if trial.state == TrialState.COMPLETE else found <= expected

    def _learn_conditions(self, trials: Sequence[FrozenTrial]) -> None:
        placed = [(trial, self.positions(trial)) for trial in trials]
        seen = [positions for _, positions in placed if positions is not None]
        # Any other trial may have been cut short before it came to a parameter.
        complete = [
            positions
            for trial, positions in placed
            if positions is not None and trial.state == TrialState.COMPLETE
        ]
        parents: dict[str, Axis] = {}
        for name, axis in self.axes.items():
            present = [positions for positions in seen if name in positions]
            absent = [positions for positions in complete if name not in positions]
            condition = learn_condition(parents, present, absent)
            if condition is None:
                continue
            self.conditions[name] = condition
            low, high = axis.ends
            if axis.whole_positions and high - low < _MOST_POSITIONS_OF_A_PARENT:
                parents[name] = axis


def _distributions(
    trials: Iterable[FrozenTrial], given: Mapping[str, Distribution]
) -> dict[str, list[Distribution]]:
    """Return the distributions that each parameter has had, the oldest first."""
    distributions = defaultdict(list)
    for trial in trials:
        for name, distribution in trial.distributions.items():
            distributions[name].append(distribution)
    return distributions | {name: [distribution] for name, distribution in given.items()}
