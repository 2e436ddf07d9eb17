"""A worker that leaves in good order is never taken for living, nor for one that has died."""

from pathlib import Path

from simnas.search.storage.leases import Lease


def test_leaving_while_windows_refuses_to_delete_the_record(tmp_path, monkeypatch):
    def refuse(path, missing_ok=False):
        raise PermissionError("another process has the file open")

    leaving, staying = (Lease(tmp_path / "run.jsonl", has_heartbeat=False) for _ in range(2))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        leaving.leave()
    assert not staying.is_alive(leaving.name)
    assert not staying.has_died(leaving.name)
    staying.tidy(owners=[])
    staying.leave()
    assert not list(tmp_path.iterdir())
