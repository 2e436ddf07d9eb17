"""WA and the GP predict within the range of the values that they were given."""

import numpy as np
import pytest
from scipy.stats import rankdata

from simnas import CategoricalSpace, Predictor
from simnas.network import Network
from simnas.predictors import WeightedAverage

SPACE = CategoricalSpace({name: range(4) for name in "abcdef"})


@pytest.mark.parametrize("kind", ["gp", "wa"])
@pytest.mark.parametrize("scale", [1e-200, 1, -1, 1e200])
def test_outliers_move_no_prediction_out_of_range_and_the_gp_keeps_its_order(kind, scale):
    rng = np.random.default_rng(0)
    cells = list(dict.fromkeys(SPACE.sample(rng) for _ in range(500)))
    fitted, others = cells[:80], cells[80:]
    values = np.array([0.1 + (sum(cell.values()) + rng.random()) / 1000 for cell in fitted])
    values[values.argsort()[-4:]] = 1e9
    values *= scale
    predicted = Predictor(SPACE, kind).fit(fitted, values).predict(others)
    assert values.min() <= predicted.min() < predicted.max() <= values.max()
    if kind == "gp":
        from_ranks = Predictor(SPACE).fit(fitted, rankdata(values)).predict(others)
        assert (np.diff(predicted[from_ranks.argsort()]) > 0).all()


@pytest.mark.parametrize(
    "ends", [(1e-9, 2e-9), (0.94, 0.9401), (-3, -2.999), (1e9, 1e9 + 1e-3), (7, 7)]
)
def test_wa_alone_rises_along_a_chain_between_two_values(ends):
    places = np.array([0, 7, 1, 2, 3, 4, 5, 6])
    distances = abs(places[:, None] - places) / 10
    network = Network(delta=0.15)
    network.add(distances[:2, :2], values=ends)
    predicted = WeightedAverage().predict(network, network.add(distances[2:]))
    least, most = ends
    assert least <= predicted.min() <= predicted.max() <= most
    assert predicted[0] < predicted[-1] or least == most
