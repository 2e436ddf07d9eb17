"""A user's own model as the predictor of a search, and on its own."""

import pickle
import traceback
from math import nan

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

from simnas import CategoricalSpace, InputError, Predictor, Search, compare, feature_matrix

SPACE = CategoricalSpace({name: range(6) for name in "abcd"})
CELLS = list(SPACE.cells())[::7]
SEARCHES = ["suals-wa", "suade-wa"]


def loss(cell):
    return (cell["a"] - 2) ** 2 + abs(cell["b"] - 4) + cell["c"] / 3 + cell["d"] / 7


def cells_tried(predictor, algorithm="suals-wa", objective=loss, trials=50, **options):
    search = Search(SPACE, algorithm, direction="minimize", predictor=predictor, **options)
    for _ in range(trials):
        trial = search.ask()
        search.tell(trial, objective(trial.cell))
    search.close()
    return [trial.cell for trial in search.trials]


def answering(answer):
    class Fixed:
        def fit(self, rows, values):
            pass

        def predict(self, rows):
            return answer(rows)

    return Fixed


def test_it_predicts_what_scikit_learn_does_on_the_feature_matrix():
    known, others = CELLS[::2], CELLS[1::2]
    values = list(map(loss, known))
    expected = Ridge().fit(feature_matrix(SPACE, known), values)
    predictor = Predictor(SPACE, Ridge()).fit(known[:9], values[:9]).update(known[9:], values[9:])
    assert predictor.predict(others) == pytest.approx(
        expected.predict(feature_matrix(SPACE, others))
    )
    assert predictor.predict([]).shape == (0,)


def test_a_linear_model_recovers_a_sum_of_effects():
    cells = [SPACE.sample(np.random.default_rng(seed)) for seed in range(100)]
    predictor = Predictor(SPACE, LinearRegression).fit(cells, map(loss, cells))
    assert predictor.predict(CELLS) == pytest.approx(list(map(loss, CELLS)), abs=1e-8)


@pytest.mark.parametrize("algorithm", SEARCHES)
def test_every_way_to_give_a_model_makes_the_same_seeded_run(algorithm):
    model = ExtraTreeRegressor()
    expected = cells_tried(model, algorithm)
    ways = [model, ExtraTreeRegressor, lambda: ExtraTreeRegressor()]
    for way in [*ways, "sklearn.tree:ExtraTreeRegressor"]:
        assert cells_tried(way, algorithm) == expected
    assert vars(model) == vars(ExtraTreeRegressor())
    assert cells_tried(Ridge, algorithm) != expected


def test_a_pipeline_is_seeded_and_a_users_seed_is_kept():
    def predictions(model, seed):
        predictor = Predictor(SPACE, model, seed=seed).fit(CELLS[:40], map(loss, CELLS[:40]))
        return predictor.predict(CELLS).tolist()

    pipeline = make_pipeline(StandardScaler(), RandomForestRegressor(3))
    assert predictions(pipeline, 1) == predictions(pipeline, 1) != predictions(pipeline, 2)
    seeded = RandomForestRegressor(3, random_state=0)
    assert predictions(seeded, 1) == predictions(seeded, 2)


@pytest.mark.parametrize("algorithm", SEARCHES)
def test_it_is_fitted_once_on_each_set_of_successful_results(algorithm):
    fits = []

    class Spy(KNeighborsRegressor):
        def fit(self, rows, values):
            fits.append(values)
            return super().fit(rows, values)

    def failing(cell):
        return nan if cell["d"] == 1 else loss(cell)

    start = {"initial": 1, "max_true": 1} if algorithm == "suals-wa" else {"population": 4}
    tried = cells_tried(Spy, algorithm, failing, ranks=False, **start)
    counts = list(map(len, fits))
    assert len(counts) > 3 and counts == sorted(set(counts))
    assert set(fits[-1]) <= {-loss(cell) for cell in tried if cell["d"] != 1}


def test_a_predictor_of_ours_is_given_cells():
    own = Predictor(SPACE, "wa", delta=0.5)
    assert len(set(cells_tried(own))) == 50
    with pytest.raises(InputError, match="knows no cells"):
        own.predict(CELLS)


def test_a_journal_and_a_pickle_resume_the_same_run(tmp_path):
    journal = tmp_path / "journal"
    cells_tried(ExtraTreeRegressor(), trials=25, journal=journal)
    expected = cells_tried(ExtraTreeRegressor(), trials=51)
    assert cells_tried(ExtraTreeRegressor(), trials=25, journal=journal) == expected[:50]
    assert journal.read_text().count("ExtraTreeRegressor()") == 1

    search = Search(SPACE, "suals-wa", direction="minimize", predictor=ExtraTreeRegressor())
    search.run(loss, queries=50)
    assert pickle.loads(pickle.dumps(search)).ask().cell == expected[50]


@pytest.mark.parametrize(
    ("predictor", "message"),
    [
        ("forest", "unknown predictor 'forest'"),
        ("sklearn.linear_model:Rige", "Did you mean 'Ridge'"),
        (None, "needs the methods"),
        (StandardScaler(), "needs the methods"),
        (Predictor, "cannot make the predictor"),
        (answering(lambda rows: np.full(len(rows), nan)), "returned nan for the cell a="),
        (answering(lambda rows: rows), "returned the shape"),
        (answering(lambda rows: None), "returned None"),
        (answering(lambda rows: "good"), "returned 'good'"),
    ],
)
def test_a_wrong_predictor_is_refused(predictor, message):
    with pytest.raises(InputError, match=message):
        cells_tried(predictor)


def test_an_exception_keeps_the_users_line():
    with pytest.raises(ZeroDivisionError) as caught:
        cells_tried(answering(lambda rows: 1 / 0))
    assert traceback.extract_tb(caught.tb)[-1].filename == __file__


def test_a_comparison_names_the_predictor_and_is_the_same_in_two_processes():
    def runs(jobs):
        own = ("suade-wa", {"predictor": ExtraTreeRegressor(max_depth=4)})
        sweep = {"suals-wa.predictor": ["gp", "sklearn.linear_model:Ridge"]}
        results = compare("201", ["suals-wa", own], settings=sweep, queries=45, seeds=2, jobs=jobs)
        return results.runs.drop(columns="cpu_seconds")

    alone = runs(1)
    assert alone.equals(runs(2))
    assert set(alone["method"]) == {
        "SuALS (predictor=gp)",
        "SuALS (predictor=sklearn.linear_model:Ridge)",
        "SuADE (predictor=ExtraTreeRegressor(max_depth=4))",
    }
