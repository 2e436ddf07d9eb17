"""The charts of distances between pairs of cells: the paper's Figures 3 to 6."""

from collections.abc import Sequence

import numpy as np

from simnas.experiments.plan import FigureSpec
from simnas.experiments.studies.distances import Distances, Distribution, Profile
from simnas.reports.labels import benchmark_name, source_note
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Panel, Series, plain_line

_FEW_PAIRS = 100


def distance_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show accuracy differences by one distance, or else how both distances are distributed."""
    (outcome,) = outcomes
    measured = outcome.store.measurement(outcome.experiment, "encoding", Distances)
    y_label = "Mean absolute accuracy\ndifference (% points)"
    if figure.chart == "hamming":
        x_label = "Hamming distance (bits)"
        series = _profile(measured.by_hamming, "hamming")
    elif figure.chart == "jaccard":
        x_label = "Jaccard distance (bins of 0.02)"
        series = _profile(measured.by_jaccard, "jaccard")
    else:
        x_label, y_label = "Distance (share of its own range)", "Cumulative share of pairs"
        series = [
            _distribution("Jaccard", measured.jaccard, "jaccard"),
            _distribution("Normalised Hamming", measured.hamming, "hamming"),
        ]
    source = str(outcome.experiment.source)
    note = f"Source: {source}. All pairs of {measured.cells:,} distinct random cells, 1 seed (0)."
    panel = Panel("", x_label, y_label, series, source)
    title = f"{figure.title}: {benchmark_name(outcome)}"
    return Chart(figure.name, title, [panel], source_note(outcomes), [note])


def _profile(profile: Profile, colour: str) -> list[Series]:
    """Draw the means of few pairs hollow, since they are less certain."""
    x, y = np.array(profile.distance), 100 * np.array(profile.accuracy_difference)
    many = np.array(profile.pairs) >= _FEW_PAIRS
    return [
        Series(f"{_FEW_PAIRS} pairs or more", plain_line(x[many], y[many]), colour, "points"),
        Series("Fewer pairs", plain_line(x[~many], y[~many]), colour, "hollow"),
    ]


def _distribution(name: str, distribution: Distribution, colour: str) -> Series:
    shares = np.array(distribution.shares)
    upper_edges = np.arange(1, len(shares) + 1) / len(shares)
    label = f"{name} ({distribution.least:.3g} to {distribution.most:.3g})"
    return Series(label, plain_line(upper_edges, shares), colour)
