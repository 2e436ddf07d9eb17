"""Files reach the disk before they get their names, and an error names them."""

import errno
import os
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from simnas import InputError
from simnas.support import files
from simnas.support.disk_cache import cache_folder, cached
from simnas.support.files import replacing


@pytest.fixture
def full_disk(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)


def test_a_full_disk_names_the_file_and_keeps_its_old_contents(tmp_path, full_disk):
    (path := tmp_path / "kept.txt").write_text("old")
    with pytest.raises(OSError, match=r"No space.*kept\.txt"), replacing(path) as temporary:
        temporary.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_leaves_no_entry_in_the_cache(tmp_path, full_disk, monkeypatch):
    monkeypatch.setenv("SIMNAS_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=r"No space.*scores\.npy"):
        cached("entry", lambda: ({}, {"scores": np.zeros(3)}))
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_without_a_home_the_cache_is_among_the_temporary_files(tmp_path, monkeypatch):
    monkeypatch.delenv("SIMNAS_CACHE")
    monkeypatch.setattr("simnas.support.disk_cache.user_cache_path", lambda _: type(tmp_path)("~"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert cache_folder().parent == tmp_path


@pytest.mark.parametrize(("refusals", "content"), [(2, "new"), (1000, "old")])
def test_a_file_that_is_open_on_windows_is_awaited_briefly(
    refusals, content, tmp_path, monkeypatch
):
    path, answers = tmp_path / "report.html", iter(range(refusals))
    path.write_text("old")
    real_replace = Path.replace

    def replace(source, target):
        if next(answers, None) is not None:
            raise PermissionError(errno.EACCES, "Access denied", str(source))
        real_replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "_SECONDS_FOR_READERS", 1)
    refusal = pytest.raises(PermissionError, match=r"report\.html")
    with refusal if content == "old" else nullcontext(), replacing(path) as temporary:
        temporary.write_text("new")
    assert [each.read_text() for each in tmp_path.iterdir()] == [content]
