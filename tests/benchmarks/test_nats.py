"""NATS-Bench's files, compared with what the authors' package reads from them."""

import os
import pickle
import shutil
import tarfile

import nats_bench
import pytest
from pytest import approx

from simnas import check_space, load_benchmark, load_results, load_table, main
from simnas.benchmarks.nats import scores as nats_scores
from simnas.benchmarks.nats.scores import read_scores
from simnas.support.errors import InputError
from tests.benchmarks.nats_files import BUDGETS, CELLS, record, write_all_forms

STORED = {
    "cifar10": "cifar10-valid",
    "cifar10-valid": "cifar10-valid",
    "cifar100": "cifar100",
    "imagenet16_120": "ImageNet16-120",
}
FLOAT32 = 1e-5  # The package adds up float32 times in that precision.


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    parent = tmp_path_factory.mktemp("nats")
    return {kind: write_all_forms(parent, kind) for kind in CELLS}


@pytest.fixture(scope="module")
def apis(files):
    return {
        kind: nats_bench.create(str(forms["single"]), kind, verbose=False)
        for kind, forms in files.items()
    }


@pytest.fixture
def folder(files, tmp_path):
    return shutil.copytree(files["tss"]["folder"], tmp_path / "copy")


def seeds_of(api, place, dataset, budget):
    return api.arch2infos_dict[place][budget].get_dataset_seeds(dataset)


@pytest.mark.parametrize("dataset", STORED)
@pytest.mark.parametrize(("kind", "budget"), [(k, b) for k in BUDGETS for b in BUDGETS[k]])
def test_every_score_is_the_packages(files, apis, kind, budget, dataset):
    api, stored = apis[kind], STORED[dataset]
    scores = read_scores(files[kind]["folder"], dataset, int(budget))
    texts = scores.frame[scores.choices].astype(str).agg(":".join, axis=1)
    for place, cell in enumerate(CELLS[kind]):
        rows = scores.frame[texts == cell]
        assert rows["seed"].tolist() == seeds_of(api, place, stored, budget)
        costs = api.get_cost_info(place, stored, hp=budget)
        for row in rows.to_dict("records"):
            info = tested = api.get_more_info(place, stored, hp=budget, is_random=row["seed"])
            if dataset == "cifar10":
                retrained = row["seed"] in seeds_of(api, place, "cifar10", budget)
                seed = row["seed"] if retrained else False
                tested = api.get_more_info(place, "cifar10", hp=budget, is_random=seed)
            expected = {name: costs[name] for name in ("params", "flops", "latency")}
            expected["seconds"] = info["train-all-time"]
            for split, source in (("train", info), ("valid", info), ("test", tested)):
                expected[f"{split}_acc"] = source[f"{split}-accuracy"]
                expected[f"{split}_loss"] = source[f"{split}-loss"]
            assert {name: row[name] for name in expected} == approx(expected, rel=FLOAT32)


@pytest.mark.parametrize("kind", CELLS)
def test_all_forms_give_the_same_full_trainings(files, apis, kind):
    lazy = nats_bench.create(str(files[kind]["folder"]), kind, fast_mode=True, verbose=False)
    expected = read_scores(files[kind]["folder"], "cifar100", lazy.full_train_epochs)
    for data in (*files[kind].values(), apis[kind], lazy):
        scores = read_scores(data)
        assert scores.frame.equals(expected.frame)
        assert (scores.label, scores.digest) == (expected.label, expected.digest)
    assert not lazy.arch2infos_dict  # The package was not made to run any cell's pickle.
    assert read_scores(lazy, "cifar10").digest != expected.digest


def test_topology_is_a_source_of_201(files, apis):
    api = apis["tss"]
    for data in (files["tss"]["tar"], api):
        bench = load_benchmark("201", data, dataset="imagenet16_120", noise_free=True)
        assert bench.source.label.startswith("NATS-Bench topology, imagenet16_120, 200 epochs")
        for place, text in enumerate(CELLS["tss"]):
            info = api.get_more_info(place, "ImageNet16-120", hp="200", is_random=False)
            score = bench.query(bench.space.parse(text))
            found = (100 * score.valid, 100 * score.test, score.seconds)
            names = ("valid-accuracy", "test-accuracy", "train-all-time")
            assert found == approx([info[name] for name in names], rel=FLOAT32)


def cell_of(kind, text):
    if kind == "tss":
        return text
    return {f"channels_{at}": int(count) for at, count in enumerate(text.split(":"), 1)}


@pytest.mark.parametrize("kind", CELLS)
@pytest.mark.parametrize("epochs", [None, 12, "12"])
def test_load_table_opens_every_form(files, apis, kind, epochs):
    api, budget = apis[kind], str(epochs or BUDGETS[kind][-1])
    lazy = nats_bench.create(str(files[kind]["folder"]), kind, fast_mode=True, verbose=False)
    where = epochs and {"epochs": epochs}
    for data in (*files[kind].values(), api, lazy):
        bench = load_table(data, dataset="imagenet16_120", where=where, noise_free=True)
        assert f"imagenet16_120, {budget} epochs" in bench.source.label
        assert bench.space.size == len(CELLS[kind])
        for place, text in enumerate(CELLS[kind]):
            info = api.get_more_info(place, "ImageNet16-120", hp=budget, is_random=False)
            score = bench.query(cell_of(kind, text))
            found = (score.valid, score.test, score.seconds, score.metrics["train_loss"])
            names = ("valid-accuracy", "test-accuracy", "train-all-time", "train-loss")
            assert found == approx([info[name] for name in names], rel=FLOAT32)


@pytest.mark.parametrize("kind", CELLS)
def test_load_table_draws_the_seeds_of_any_metric(files, apis, kind):
    bench = pickle.loads(
        pickle.dumps(load_table(files[kind]["tar"], minimize="valid_loss", seed=0))
    )
    infos = [
        apis[kind].get_more_info(0, "cifar100", hp=BUDGETS[kind][-1], is_random=seed)
        for seed in (777, 888, 999)
    ]
    drawn = {bench.query(cell_of(kind, CELLS[kind][0])).valid for _ in range(50)}
    assert drawn == {info["valid-loss"] for info in infos}
    assert bench.source.direction == "minimize"
    check_space(bench.space)


def test_topologies_have_the_features_of_201_and_sizes_are_ordered(files):
    assert load_table(files["tss"]["folder"]).space.whole.name == "201"
    sizes = load_table(files["sss"]["folder"]).space
    assert sizes.options["channels_1"] == [8, 16, 64]


def test_the_command_compares_on_nats_bench(files, tmp_path, capsys):
    options = (
        "--dataset cifar10 --where epochs=01 --algorithms rs,ls --seeds 2 --queries 5 --jobs 1"
    )
    path = str(files["sss"]["single"])
    assert main(["compare", path, *options.split(), "--out", str(tmp_path)]) == 0
    assert "NATS-Bench size, cifar10, 1 epochs" in capsys.readouterr().err
    assert set(load_results(tmp_path).runs["algorithm"]) == {"rs", "ls"}


def test_one_conversion_serves_all_data_sets_until_a_file_changes(folder, monkeypatch):
    before = read_scores(folder)
    with monkeypatch.context() as patch:
        patch.delattr(nats_scores, "read_path")
        assert "cifar10, 12 epochs" in read_scores(folder, "cifar10", 12).label
    nats_bench.pickle_save(record("tss", 100, CELLS["tss"][0]), folder / "000000.pickle")
    assert read_scores(folder).digest != before.digest


def test_wrong_requests_are_refused(files, tmp_path):
    topology = files["tss"]["folder"]
    with pytest.raises(InputError, match=r"size space.*load_table"):
        load_benchmark("201", files["sss"]["folder"])
    with pytest.raises(InputError, match="form of NATS-Bench"):
        load_benchmark("101", topology)
    with pytest.raises(InputError, match="unknown data set"):
        load_benchmark("201", topology, dataset="mnist")
    with pytest.raises(InputError, match="give its folder"):
        load_benchmark("201", topology / "meta.pickle.pbz2")
    with pytest.raises(InputError, match="Check the path"):
        load_benchmark("201", tmp_path / "absent.tar")
    with pytest.raises(InputError, match=r"choose from \[12, 200\]"):
        load_table(topology, where={"epochs": 90})
    with pytest.raises(InputError, match=r"NATS-Bench topology.*unknown column"):
        load_table(topology, maximize="accuracy")


@pytest.mark.parametrize("form", ["tar", "single"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.98])
def test_a_truncated_download_is_refused(files, tmp_path, form, share):
    whole = files["tss"][form]
    cut = tmp_path / whole.name
    cut.write_bytes(whole.read_bytes()[: int(share * whole.stat().st_size)])
    with pytest.raises(InputError, match="Download or unpack it again"):
        read_scores(cut)


@pytest.mark.parametrize("name", ["000003.pickle.pbz2", "meta.pickle.pbz2"])
def test_a_damaged_or_missing_member_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-3])
    with pytest.raises(InputError, match=f"{name} in .* is truncated"):
        read_scores(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"lacks .*{name}"):
        read_scores(folder)


def test_a_cell_without_the_data_set_is_not_dropped_in_silence(folder):
    content = record("tss", 0, CELLS["tss"][0])
    del content["200"]["all_results"]["cifar10-valid", 888]
    nats_bench.pickle_save(content, folder / "000000.pickle")
    with pytest.raises(InputError, match="no 200-epoch training on cifar10-valid"):
        read_scores(folder, "cifar10")


@pytest.mark.parametrize("name", ["whole.pickle", "copy/meta.pickle", "copy/000002.pickle"])
def test_a_hostile_pickle_is_not_run(folder, tmp_path, name):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    nats_bench.pickle_save({"meta_archs": Hostile()}, tmp_path / name)
    with pytest.raises(InputError, match=r"mkdir.*Nothing was run"):
        read_scores(folder if name.startswith("copy") else tmp_path / f"{name}.pbz2")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [[], {"200": 1}, {"meta_archs": [], "arch2infos": {}}])
def test_another_pickle_is_refused(tmp_path, content):
    nats_bench.pickle_save(content, tmp_path / "other.pickle")
    with pytest.raises(InputError, match="does not hold NATS-Bench's records"):
        read_scores(tmp_path / "other.pickle.pbz2")


def test_a_tar_is_not_extracted(files, tmp_path):
    path = tmp_path / "inner" / "odd.tar"
    path.parent.mkdir()
    with tarfile.open(path, "w") as archive:
        for file in sorted(files["tss"]["folder"].iterdir(), reverse=True):
            archive.add(file, f"../{file.name}")
    assert read_scores(path).digest == read_scores(files["tss"]["folder"]).digest
    assert set(tmp_path.rglob("*.pbz2")) == set()
