"""A run's bar shows on a terminal, and not in a pipe."""

import sys

import pytest

from simnas import Search


@pytest.mark.parametrize(
    ("is_terminal", "progress", "is_shown"),
    [(True, None, True), (False, None, False), (True, False, False), (False, True, True)],
)
def test_the_bar_shows_the_trials_and_the_best(
    is_terminal, progress, is_shown, capsys, monkeypatch
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    search = Search({"x": [0, 1, 2, 4]}, "rs", direction="minimize")
    search.run(lambda cell: 1 / cell["x"], queries=4, progress=progress)
    out, err = capsys.readouterr()
    assert out == ""
    if is_shown:
        assert "4/4 trials, best 0.25, 1 failed" in err.split("\r")[-1]
    else:
        assert err == ""


@pytest.mark.parametrize(
    ("most", "said"), [(2, "best 1, 2 on the front"), (0, "none within the limits")]
)
def test_the_bar_shows_the_front(most, said, capsys):
    objectives = {"loss": "minimize", "gain": "maximize"}
    search = Search({"x": [1, 2, 3]}, "rs", objectives=objectives, limits={"gain": (None, most)})
    search.run(lambda cell: dict.fromkeys(objectives, cell["x"]), queries=3, progress=True)
    assert f"3/3 trials, {said}" in capsys.readouterr().err
