"""A map of a search's complete trials by multidimensional scaling. It needs no algorithm."""

from math import ceil
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

from simnas.reports.search_page.words import key_of
from simnas.search.views.factors import Factor, factors_of
from simnas.search.views.snapshot import Snapshot
from simnas.support.aims import SIGNS
from simnas.support.arrays import Floats

_FEWEST_TRIALS, _MOST_TRIALS = 3, 300
_LINKS = 2  # Each trial is linked to this many of its nearest.


def embedding_of(snapshot: Snapshot) -> dict[str, Any] | None:
    """Return the map of the trials within the limits. Of many it shows the records and a sample.

    It has each trial's key, its point and its nearest others, and the route of the best so far.
    """
    places = np.flatnonzero(snapshot.flags(snapshot.ranking))
    if len(places) < _FEWEST_TRIALS:
        return None
    merits = SIGNS[snapshot.direction] * snapshot.final_values[places]
    _, records = np.unique(np.maximum.accumulate(merits), return_index=True)
    records = records[-_MOST_TRIALS:]
    shown = np.union1d(records, np.arange(0, len(places), ceil(len(places) / _MOST_TRIALS)))
    factors = factors_of(snapshot, places[shown])
    if not (factors and (distances := _jaccard_distances(factors)).any()):
        return None
    points, _ = smacof(distances, n_init=1, eps=1e-5, random_state=0)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, 1 : _LINKS + 1]
    return {
        "keys": [key_of(snapshot.trials[place]) for place in places[shown].tolist()],
        "points": points.round(4).tolist(),
        "nearest": nearest.tolist(),
        "route": np.flatnonzero(np.isin(shown, records)).tolist(),
    }


def _jaccard_distances(factors: list[Factor]) -> Floats:
    """Return each pair's distance. A number counts as the two stretches below and above it."""
    amounts = []
    for factor in factors:
        is_number = factor.columns.shape[1] == 1 and not factor.is_feature
        columns = np.hstack([factor.columns, 1 - factor.columns]) if is_number else factor.columns
        amounts.append(columns * factor.active[:, None])
    # Jaccard's distance follows from that of Bray and Curtis, which is NaN for two empty rows.
    unshared = np.nan_to_num(squareform(pdist(np.hstack(amounts), "braycurtis")))
    return 2 * unshared / (1 + unshared)
