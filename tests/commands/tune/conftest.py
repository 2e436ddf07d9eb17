import pytest


@pytest.fixture(autouse=True)
def no_doubt(monkeypatch):
    """A script that fails in this process need not wait for a scheduler's SIGTERM."""
    monkeypatch.setattr("simnas.search.loop.SECONDS_OF_DOUBT", 0)
