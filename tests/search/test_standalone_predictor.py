import pickle

import numpy as np
import pytest
from scipy.stats import kendalltau

from simnas import CategoricalSpace, InputError, Predictor
from simnas.surrogates.own_model import BUILT_IN_PREDICTORS

SPACE = CategoricalSpace({name: range(3) for name in "abcd"})


def cell(digits):
    return SPACE.cell(dict(zip("abcd", digits, strict=True)))


def test_the_neighbours_explain_the_prediction():
    known = [cell("0001"), cell("0011"), cell("2222"), cell("0001"), cell("0002")]
    predictor = Predictor(SPACE, "wa", delta=0.7, k=2).fit(known, [1, 6, 100, 3, np.nan])
    assert predictor.neighbours(cell("0000")) == [(known[0], 2 / 5, 2), (known[1], 4 / 6, 6)]
    expected = np.average([2, 6], weights=np.exp([-2 / 5, -4 / 6]))
    assert predictor.neighbours(cell("1120")) == []
    assert predictor.predict([cell("0000"), "a=1 b=1 c=2 d=0"]) == pytest.approx([expected, 36])


def test_the_two_means_are_equations_4_and_5():
    known, values = [cell("0001"), cell("0011"), cell("2222")], [2, 6, 100]
    weighted = np.average([2, 6], weights=np.exp([-2 / 5, -4 / 6]))
    for kind, expected in (("mean", 4), ("weighted", weighted)):
        predictor = Predictor(SPACE, kind, delta=0.7, k=2).fit(known, values)
        assert predictor.predict([cell("0000")]) == pytest.approx([expected])


@pytest.mark.parametrize("kind", BUILT_IN_PREDICTORS)
def test_it_ranks_real_cells_whatever_the_batch(kind, space, real_table):
    rng = np.random.default_rng(0)
    cells = list(dict.fromkeys(space.sample(rng) for _ in range(2500)))
    values = real_table.means(cells)[:, 0]
    predictor = Predictor("101", kind).fit(cells[:600], values[:600])
    predicted = predictor.predict(cells[600:])
    assert kendalltau(predicted, values[600:])[0] > 0.5
    assert predictor.predict(cells[-3:]) == pytest.approx(predicted[-3:])


@pytest.mark.parametrize("kind", ["wa", "rg"])
def test_an_update_equals_one_fit_even_after_a_pickle(kind):
    cells, values = list(SPACE.cells()), np.arange(81.0)
    predictor = pickle.loads(pickle.dumps(Predictor(SPACE, kind).fit(cells[:30], values[:30])))
    updated = predictor.update(cells[30:60], values[30:60]).predict(cells[60:])
    assert updated == pytest.approx(
        Predictor(SPACE, kind).fit(cells[:60], values[:60]).predict(cells[60:])
    )


def test_wrong_calls_are_refused():
    for call, cause in [
        (lambda: Predictor(SPACE, "knn"), "unknown predictor"),
        (lambda: Predictor(SPACE).predict([cell("0000")]), "call `fit` first"),
        (lambda: Predictor(SPACE).fit([cell("0000")], [1, 2]), "one value for each"),
        (lambda: Predictor(SPACE).fit(cell("0000"), [1]), "a list of cells"),
        (lambda: Predictor(SPACE).fit([], []), "1 to 5,000"),
        (lambda: Predictor("101").fit([cell("0000")], [1]), "not a NAS-Bench-101 cell"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
