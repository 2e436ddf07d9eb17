import csv
import gzip
import pickle
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest

from simnas import load_benchmark
from simnas.benchmarks.columnar.accuracies import read_rows
from simnas.benchmarks.formats.boosters import LEAF, Booster, Tree, read_booster
from simnas.benchmarks.nb301 import official
from simnas.benchmarks.nb301.columns import COLUMNS, variable_columns
from simnas.benchmarks.nb301.forest import compile_member, join, predict_members
from simnas.benchmarks.nb301.memo import Memo
from simnas.benchmarks.nb301.official import KNOWN_ACCURACIES, spelled
from simnas.benchmarks.nb301.simulated import KNEE, MODEL_PATH, Model, linear_inputs, simulate
from simnas.run_all import main
from simnas.spaces.darts.space import DartsCell
from simnas.support.errors import InputError
from tests.spaces.test_darts import DARTS_V2, SPACE
from tools.synthetic_nb301 import as_old_pickle, official_columns, random_keys, train, write_zip

TOYS = ["xgb_1.0.2", "xgb_1.1.1", "xgb_1.2.1", "lgb_2.3.1"]
pytestmark = pytest.mark.filterwarnings("ignore:the models in")


@pytest.fixture(scope="module")
def vectors(real_data):
    with gzip.open(real_data / "nb301/feature_vectors.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    return SPACE.keys([SPACE.parse(row["architecture"]) for row in rows]), rows


@pytest.fixture(scope="module")
def boosters():
    return [train(3000, 70, seed) for seed in range(10)], train(1000, 5, 0, seconds=True)


@pytest.fixture(scope="module")
def members(boosters):
    return list(map(as_old_pickle, boosters[0])), [as_old_pickle(boosters[1])]


def test_features_equal_the_official_codes(vectors):
    keys, rows = vectors
    expected = [[float(row[f"x{column}"]) for column in range(56)] for row in rows]
    np.testing.assert_array_equal(official_columns(keys), expected)


@pytest.mark.parametrize("toy", TOYS)
def test_old_libraries_models_predict_what_those_libraries_did(real_data, vectors, toy):
    keys, rows = vectors
    data = (real_data / f"nb301/toy_models/{toy}.pkl").read_bytes()
    predicted = predict_members(compile_member(read_booster(data)), variable_columns(keys))
    np.testing.assert_allclose(predicted[:, 0], [float(row[toy]) for row in rows], rtol=1e-6)


@pytest.mark.parametrize("toy", ["xgb_1.2.1", "lgb_2.3.1"])
def test_a_damaged_model_never_crashes(real_data, toy):
    data, rng = (real_data / f"nb301/toy_models/{toy}.pkl").read_bytes(), np.random.default_rng(0)
    features, refused = variable_columns(random_keys(9, 0)), 0
    for place in rng.integers(100, len(data) - 1500, 150):
        with pytest.raises(InputError, match="truncated"):
            read_booster(data[:place])
        try:
            damaged = data[:place] + b"7" * 4 + data[place + 4 :]
            predict_members(compile_member(read_booster(damaged)), features)
        except InputError:
            refused += 1
    assert refused


def random_tree(rng, leaves, deepest_first):
    left, feature, value = [LEAF], [0], [rng.integers(100)]
    for _ in range(leaves - 1):
        node = len(left) - 1 if deepest_first else rng.choice(np.flatnonzero(np.less(left, 0)))
        left[node], feature[node] = len(left), rng.integers(COLUMNS)
        value[node] = rng.choice([-np.inf, np.inf, *np.arange(-2, 10, 0.5)])
        if deepest_first and rng.random() < 0.9:  # Walks go on, to the right.
            value[node] = -10
        left, feature, value = (
            [*left, LEAF, LEAF],
            [*feature, 0, 0],
            [*value, *rng.integers(100, size=2)],
        )
    return Tree(np.array(left), np.array(left) + 1, np.array(feature), np.array(value, float))


def plain_walk(tree, columns):
    node = 0
    while tree.left[node] != LEAF:
        goes_left = columns[tree.feature[node]] <= tree.value[node]
        node = tree.left[node] if goes_left else tree.right[node]
    return tree.value[node]


def test_trees_of_any_shape_answer_as_a_plain_walk_does():
    rng, keys = np.random.default_rng(0), random_keys(30, 0)
    bushes = [random_tree(rng, leaves, False) for leaves in [1, 2, 600, *range(3, 200, 3)]]
    chains = [random_tree(rng, leaves, True) for leaves in range(1, 45)]
    members = [bushes, chains, bushes[:1]]
    forest = join(compile_member(Booster(trees, 0.5, COLUMNS, np.float64)) for trees in members)
    expected = [
        [0.5 + sum(plain_walk(tree, columns) for tree in trees) for trees in members]
        for columns in official_columns(keys)
    ]
    assert predict_members(forest, variable_columns(keys)).tolist() == expected


@pytest.mark.parametrize(
    "damage", [{"left": [0, 0, 0]}, {"right": [3, 0, 0]}, {"feature": [COLUMNS, 0, 0]}]
)
def test_a_tree_that_a_walk_would_leave_is_refused(damage):
    tree = random_tree(np.random.default_rng(0), 2, True)
    tree = tree._replace(**{field: np.array(array) for field, array in damage.items()})
    with pytest.raises(InputError, match="damaged"):
        compile_member(Booster([tree], 0, COLUMNS, np.float64))


def test_a_memo_asks_only_for_keys_that_lost_their_slot():
    asked = []

    def model(keys):
        asked.append(keys.tolist())
        return np.outer(keys, [1.0, 2.0, 3.0])

    memo = Memo(model, slots=7)
    for keys in ([0, 1, 8], [8, 0], [1, 0, 2], []):
        rows = memo.predict(np.array(keys, np.int64))
        assert rows.tolist() == [[key, 2 * key, 3 * key] for key in keys]
        rows[:] = np.nan
    assert asked == [[0, 1, 8], [1, 2]]


def test_a_workers_copies_walk_the_trees_once_for_a_genotype(members, tmp_path, monkeypatch):
    benchmark = load_benchmark("301", write_zip(tmp_path / "models.zip", *members), seed=0)
    cell, parcel = SPACE.parse(DARTS_V2), pickle.dumps(benchmark)
    expected = benchmark.query(cell)
    assert pickle.loads(parcel).query(cell) == expected
    monkeypatch.delattr(official, "predict_members")
    assert pickle.loads(parcel).query(cell) == expected


def test_the_known_values_are_those_reported(real_data):
    keys, scores = read_rows(real_data / "nb301/official_noise_free.csv", SPACE)
    reported = dict(zip(keys.tolist(), scores[:, 0], strict=True))
    reported[SPACE.parse(DARTS_V2).key] = 0.9417
    for spelling, (accuracy, _) in KNOWN_ACCURACIES.items():
        assert reported[spelled(*spelling).key] == pytest.approx(accuracy, abs=1e-7)


def test_a_zip_and_its_folder_answer_as_xgboost_does(boosters, members, tmp_path):
    archive = write_zip(tmp_path / "models.zip", *members)
    with pytest.warns(UserWarning, match="second-hand"):
        benchmark = load_benchmark("301", archive, seed=0)
    assert "miss the known values" in str(benchmark.source)
    keys = random_keys(40, 99)
    cells, columns = list(map(DartsCell, keys.tolist())), official_columns(keys)
    percent = np.array([booster.inplace_predict(columns) for booster in boosters[0]], float)
    means = benchmark.means(cells)
    np.testing.assert_allclose(means[:, 0], percent.mean(axis=0) / 100, rtol=1e-6)
    np.testing.assert_allclose(means[:, 2], boosters[1].inplace_predict(columns), rtol=1e-6)

    draws = [benchmark.query(cells[0]) for _ in range(3000)]
    assert np.std([draw.valid for draw in draws]) == pytest.approx(percent[:, 0].std() / 100, 0.04)
    assert load_benchmark("301", archive, seed=0).query(cells[0]) == draws[0]
    assert draws[0].test is None
    assert len(pickle.dumps(benchmark)) < 5000  # workers map the nodes instead of copying them

    with zipfile.ZipFile(archive) as file:
        file.extractall(tmp_path)
    folder = (tmp_path / "nb_models").rename(tmp_path / "nb_models_1.0")
    unpacked = load_benchmark("301", folder, noise_free=True)
    assert unpacked.query(cells[0]) == benchmark.mean(cells[0])
    assert unpacked.source.digest == benchmark.source.digest


def test_an_ensembles_own_folder_and_links_give_the_same_models(members, tmp_path):
    archive = write_zip(tmp_path / "models.zip", *members)
    with zipfile.ZipFile(archive) as file:
        file.extractall(tmp_path)
    models, links = tmp_path / "nb_models", tmp_path / "links"
    links.mkdir()
    for ensemble in ("xgb_v1.0", "lgb_runtime_v1.0"):
        (links / ensemble).symlink_to(models / ensemble)
    (models / "xgb_v1.0/up").symlink_to(models)
    (tmp_path / "accuracy").symlink_to(models / "xgb_v1.0")
    (tmp_path / "models_v1.0").symlink_to(archive)
    digest = load_benchmark("301", archive).source.digest
    for name in ("nb_models/xgb_v1.0", "links", "links/xgb_v1.0", "accuracy", "models_v1.0"):
        assert load_benchmark("301", tmp_path / name).source.digest == digest


@pytest.mark.parametrize("given", ["", "xgb_v0.9"])
def test_the_earlier_release_is_named(tmp_path, given):
    (tmp_path / "xgb_v0.9/0").mkdir(parents=True)
    (tmp_path / "xgb_v0.9/0/surrogate_model.model").touch()
    with pytest.raises(InputError, match=r"holds v0\.9.*--download"):
        load_benchmark("301", tmp_path / given)


def test_models_that_match_the_known_values_give_no_warning(members, tmp_path, monkeypatch):
    first = load_benchmark("301", write_zip(tmp_path / "a.zip", *members))
    own = {key: (first.mean(spelled(*key)).valid, 1e-9) for key in KNOWN_ACCURACIES}
    monkeypatch.setattr(official, "KNOWN_ACCURACIES", own)
    monkeypatch.setattr(official, "KNOWN_SECONDS", first.mean(SPACE.parse(DARTS_V2)).seconds)
    assert not load_benchmark("301", write_zip(tmp_path / "b.zip", *members)).source.warning


def test_both_benchmarks_side_by_side(members, tmp_path, builtin, capsys):
    archive = write_zip(tmp_path / "models.zip", *members)
    options = ["--bench", "all", "--seeds", "2", "--jobs", "1", "--figures", "6,12,16,17,18"]
    assert main([*options, "--data", str(archive), "--out", str(tmp_path)]) == 0
    assert "Warning: the models in models.zip" in capsys.readouterr().err
    with (tmp_path / "figure_12.csv").open(encoding="utf-8") as file:
        assert len({(row["panel"], row["source"]) for row in csv.DictReader(file)}) == 2
    with (tmp_path / "runs.csv").open(encoding="utf-8") as file:
        runs = [row for row in csv.DictReader(file) if row["benchmark"] == "301"]
    assert {(row["queries"], row["test"]) for row in runs} == {("150", "")}


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda accuracy, runtime: (accuracy[:9], runtime), "9 of the 10 models"),
        (lambda accuracy, runtime: (accuracy, []), "0 of lgb_runtime_v1.0"),
        (lambda accuracy, runtime: (accuracy, [runtime[0][:-200]]), "truncated"),
        (lambda accuracy, runtime: (accuracy, [pickle.dumps([1])]), "neither"),
        (lambda accuracy, runtime: (accuracy, [pickle.dumps(Trap())]), "Nothing was run"),
    ],
)
def test_a_bad_zip_is_named(members, tmp_path, monkeypatch, change, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        load_benchmark("301", write_zip(tmp_path / "models.zip", *change(*members)))
    assert not Path("ran").exists()


def test_a_cut_zip_or_one_for_the_other_benchmark(members, tmp_path):
    archive = write_zip(tmp_path / "models.zip", *members)
    archive.write_bytes(archive.read_bytes()[:-300])
    with pytest.raises(InputError, match="truncated"):
        load_benchmark("301", archive)
    with pytest.raises(InputError, match="form of NAS-Bench-301"):
        load_benchmark("101", archive)


def test_the_simulation_is_near_official_values_that_it_never_saw(real_data):
    keys, scores = read_rows(real_data / "nb301/official_noise_free.csv", SPACE)
    errors = load_benchmark("301").predict(keys)[:, 0] - scores[:, 0]
    assert np.sqrt(np.mean(errors**2)) <= 0.0025


def test_the_simulation_gives_the_scores_of_the_first_release():
    released = {
        0: (0.927676984277139, 3263.2884119141286),
        123456789012345678: (0.9333946614816889, 4818.396274402494),
        987654321098765432: (0.9251760836616968, 4456.069676414419),
    }
    benchmark = load_benchmark("301", noise_free=True)
    for key, expected in released.items():
        score = benchmark.query(DartsCell(key))
        assert score == benchmark.mean(DartsCell(key))
        assert (score.valid, score.seconds) == pytest.approx(expected, rel=1e-13)


def test_the_simulation_is_linear_in_the_inputs_that_it_is_fitted_on():
    with np.load(MODEL_PATH) as file:
        model = Model(**file)
    smooth, keys = model._replace(roughness=0, pairs=0 * model.pairs).packed(), random_keys(50, 0)
    percent = np.array([linear_inputs(smooth, key) for key in keys.tolist()]) @ model.linear
    below = percent < KNEE
    assert below.sum() > 40
    np.testing.assert_allclose(100 * simulate(smooth, keys)[below, 0], percent[below], rtol=1e-12)


def test_the_simulation_has_many_optima_and_levels_off():
    from tools.fit_nb301_simulation import local_optimum

    benchmark = load_benchmark("301")
    optima = {local_optimum(benchmark, DartsCell(key)) for key in random_keys(30, 0).tolist()}
    assert len(optima) >= 25
    assert benchmark.means(list(optima))[:, 0].max() == pytest.approx(0.951, abs=0.0005)


def test_a_loaded_nasbench301_ensemble():
    class Ensemble:
        def __init__(self, level):
            self.level = level

        def predict(self, config, representation, with_noise=True):
            assert (representation, len(config.normal), len(config.reduce)) == ("genotype", 8, 8)
            return self.level + (np.random.normal() if with_noise else 0)  # noqa: NPY002

    cell, before = SPACE.parse(DARTS_V2), repr(np.random.get_state())  # noqa: NPY002
    first, second = (load_benchmark("301", (Ensemble(94), Ensemble(4e3)), seed=1) for _ in "ab")
    assert first.query(cell) == second.query(cell) != first.query(cell)
    assert first.mean(cell) == (0.94, None, 4000)
    assert repr(np.random.get_state()) == before  # noqa: NPY002
    with pytest.raises(InputError, match="no source"):
        load_benchmark("101", Ensemble(94))


def test_a_loaded_nasbench_and_its_model_spec(space, monkeypatch):
    api = types.SimpleNamespace(ModelSpec=types.SimpleNamespace)
    monkeypatch.setitem(sys.modules, "nasbench", types.SimpleNamespace(api=api))
    monkeypatch.setitem(sys.modules, "nasbench.api", api)
    cell = space.parse("input maxpool3x3 output | 0-1 0-2 1-2")
    spec = cell.to_model_spec()
    assert spec.matrix == [[0, 1, 1], [0, 0, 1], [0, 0, 0]]
    assert space.from_model_spec(spec) == cell

    fixed = {"module_adjacency": np.array(spec.matrix, np.int8), "module_operations": spec.ops}
    names = ("final_validation_accuracy", "final_test_accuracy", "final_training_time")
    repeats = [dict(zip(names, (valid, 0.75, 60), strict=True)) for valid in (0.25, 0.5, 0.75)]
    nasbench = types.SimpleNamespace(
        hash_iterator=lambda: ["h"], get_metrics_from_hash=lambda _: (fixed, {108: repeats})
    )
    assert load_benchmark("101", nasbench).mean(cell) == (0.5, 0.75, 60)
