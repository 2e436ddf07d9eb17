"""A folder of stored runs, opened for analysis."""

from collections.abc import Sequence
from os import PathLike

import pandas as pd

from simnas.experiments.store import Store
from simnas.reports import frames
from simnas.reports.latex import latex_table, notes_on
from simnas.reports.outcomes import Outcome, outcomes_of
from simnas.support.errors import InputError
from simnas.support.files import expanded


class Results:
    """The numbers of a comparison. They are held in memory, so its folder may change or go."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        with_fronts = [outcome for outcome in outcomes if outcome.has_front]
        self.runs = frames.stacked(frames.run_columns, outcomes)
        """A row for each run."""
        self.curves = frames.stacked(frames.curve_columns, outcomes)
        """A row for each time that a run found a better cell."""
        self.summary = frames.stacked(frames.summary_columns, outcomes)
        """A row for each benchmark and method, with the means over its seeds."""
        self.tests = frames.tests_frame(outcomes)
        """Each method against the baseline, or else against its benchmark's leader."""
        self.fronts = frames.stacked(frames.front_columns, with_fronts)
        """With several objectives, a row for each cell on the last front of each run."""
        self.front_curves = frames.stacked(frames.front_curve_columns, with_fronts)
        """With several objectives, a row for each time that a cell joined a run's front."""
        self._ranks = frames.ranks_frame(outcomes)
        self._experiments = [outcome.experiment for outcome in outcomes]
        self._notes = notes_on(outcomes)

    def ranks(self) -> pd.DataFrame:
        """Return each method's rank on each benchmark, and its "average", from the best method."""
        return self._ranks.assign(average=self._ranks.mean(axis=1))

    def to_latex(self, measure: str = "value") -> str:
        """Return a booktabs table with a row for each benchmark and a column for each method.

        Args:
            measure: "value" for the best value found, "rank" for that cell's rank in its table,
                "regret" for its distance from a known optimum, or "missed" for the share of the
                true front's hypervolume that was missed.
        """
        return latex_table(self.summary, self._ranks, self._experiments, self._notes, measure)

    def __repr__(self) -> str:
        return f"<results of {len(self.runs):,} runs>\n{self.ranks()}"


def load_results(out: str | PathLike[str]) -> Results:
    """Open what `compare`, `simnas compare` or `run_all.py` last stored in the folder `out`."""
    store = Store(expanded(out))
    if not store.has_plan():
        raise InputError(f"{store.out} holds no stored runs; name the folder that was given as out")
    outcomes = [item for item in outcomes_of(store, store.plan()) if item.configurations]
    if not outcomes:
        raise InputError(f"{store.out} holds a study without searches; read its CSV files instead")
    return Results(outcomes)
