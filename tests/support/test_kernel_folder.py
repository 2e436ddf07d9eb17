"""Compiled kernels are kept in a private folder with short names, and old ones go."""

import os
import shutil
import sys

import pytest

from simnas.support import jit
from simnas.support import kernel_folder as module
from simnas.support.kernel_folder import kernel_folder

on_unix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")


def doubled(number):
    return 2 * number


def loads_from_the_disk():
    compiled = jit.kernel(doubled)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


def test_only_the_same_owners_earlier_kernels_and_idle_ones_are_removed(tmp_path, monkeypatch):
    earlier, checked = (kernel_folder(str(tmp_path), bounds) for bounds in (False, True))
    with monkeypatch.context() as patch:
        patch.setattr(module, "PACKAGE", tmp_path / "elsewhere")
        of_other_install = kernel_folder(str(tmp_path), False)
    idle, unrelated = tmp_path / f"kernels-{'a' * 16}", tmp_path / "kernels-of-mine"
    for folder in (idle, unrelated):
        folder.mkdir()
        os.utime(folder, (0, 0))
    monkeypatch.setattr(module, "source_text", lambda _: b"@kernel, edited")
    current = kernel_folder(str(tmp_path), False)
    assert current != earlier
    assert set(tmp_path.iterdir()) == {current, checked, of_other_install, unrelated}


@on_unix
def test_a_folder_that_others_can_write_to_is_not_used(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o777)
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR .* no other user"):
        assert kernel_folder(str(shared), False) is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other variables")
def test_kernels_go_to_the_users_cache_by_default(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert kernel_folder("", False).parent == tmp_path / "simnas"


def test_a_kernel_has_short_names_and_survives_the_removal_of_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_FOLDER", folder := tmp_path / "kernels")
    assert [loads_from_the_disk(), loads_from_the_disk()] == [False, True]
    assert max(len(str(file.relative_to(folder))) for file in folder.rglob("*")) < 25
    waiting = jit.kernel(doubled)
    shutil.rmtree(folder)
    assert waiting(2) == 4


@on_unix
def test_nothing_is_loaded_from_a_folder_that_others_can_write_to(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_FOLDER", folder := tmp_path / "kernels")
    loads_from_the_disk()
    folder.chmod(0o777)
    assert not loads_from_the_disk()
