import pytest

from simnas import load_benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.loading import official_space
from simnas.support.errors import InputError


@pytest.mark.parametrize(
    ("name", "without_download", "with_download"),
    [("101", "builtin", "official"), ("201", "package", "package"), ("301", "builtin", "official")],
)
def test_the_default_source(name, without_download, with_download, tmp_path, monkeypatch):
    monkeypatch.setenv("SIMNAS_CACHE", str(tmp_path))
    assert BUILT_IN[name].space.name == name
    assert BUILT_IN[name].default_source(download=False) == without_download
    assert BUILT_IN[name].default_source(download=True) == with_download


@pytest.mark.parametrize(
    ("file", "name"), [("a.tfrecord", "101"), ("a.ZIP", "301"), ("a.csv", None), ("a", None)]
)
def test_official_files_are_recognised(tmp_path, file, name):
    (tmp_path / file).touch()
    assert official_space(tmp_path / file) == name


@pytest.mark.parametrize(("name", "cause"), [("101", "0 trainings"), ("301", "0 of the 10 models")])
def test_in_a_folder_of_both_each_benchmark_reads_its_own_files(tmp_path, name, cause):
    (tmp_path / "nasbench_only108.tfrecord").touch()
    (tmp_path / "surrogate_model.model").touch()
    with pytest.raises(InputError, match=cause):
        load_benchmark(name, tmp_path)


@pytest.mark.parametrize("name", ["101", "201", "301"])
@pytest.mark.parametrize("given", ["", "absent", "absent.zip", "absent.tfrecord"])
def test_a_missing_file_names_the_download_if_there_is_one(tmp_path, name, given):
    with pytest.raises(InputError) as refusal:
        load_benchmark(name, tmp_path / given)
    for option in ("--download", "download=True"):
        assert (option in str(refusal.value)) == (name != "201")


def test_a_name_that_starts_with_a_tilde_is_no_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"cannot read ~absent\.csv"):
        load_benchmark("201", "~absent.csv")


@pytest.mark.parametrize("seed", [-1, 1.5, "1"])
def test_a_seed_is_a_whole_number_from_zero(seed):
    with pytest.raises(InputError, match="whole number from 0"):
        load_benchmark("301", seed=seed)
