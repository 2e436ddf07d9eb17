"""Sharing is refused where locks do not work."""

import errno
from types import SimpleNamespace

import psutil
import pytest

from simnas import InputError, Search

fcntl = pytest.importorskip("fcntl")


def share(folder):
    return Search({"x": [1, 2, 3]}, direction="minimize", journal=folder / "j", shared=True)


@pytest.mark.parametrize("code", [None, errno.ENOSYS, errno.ENOLCK])
def test_a_lock_that_fails_or_does_nothing_is_refused(code, tmp_path, monkeypatch):
    def flock(*_):
        if code:
            raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.raises(InputError, match=r"cannot be shared.*lock"):
        share(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "options"),
    [("nfs", "rw,nolock"), ("lustre", "rw,localflock"), ("fuse.sshfs", "rw")],
)
def test_a_mount_with_local_locks_is_refused(kind, options, tmp_path, monkeypatch):
    mounts = [
        SimpleNamespace(mountpoint=str(tmp_path), fstype=kind, opts=options),
        SimpleNamespace(mountpoint=str(tmp_path / "good"), fstype="nfs4", opts="local_lock=none"),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(InputError, match="cannot be shared"):
        share(tmp_path)
    with share(tmp_path / "good") as sharer:
        assert sharer.ask().number == 0
