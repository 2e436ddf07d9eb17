"""Earlier results from a table."""

import optuna
import pandas as pd
import pytest

from simnas import Choice, Float, InputError, Int, Search, get_space

SPACE = {
    "rate": Float(1e-4, 1, log=True),
    "depth": Int(1, 8),
    "norm": Choice(["batch", None], default="batch"),
}
LOSS = {"loss": "minimize"}


def results(search):
    return {str(trial.cell): trial.value for trial in search.earlier}


def test_a_spreadsheets_file_is_added_once_and_its_misfits_are_named(tmp_path, caplog):
    path = tmp_path / "old.csv"
    path.write_text(
        "My runs\n\nRate;Depth;Loss;size;runtime\n0,01;2;0,5;7;60\n5,0;2;0,1;7;60\n"
        "0,1;;0,2;7;60\n0,1;3;;7;60\n0,1;4;0,25;9;30\n0,1;4;0,75;9;90\n"
    )
    search = Search(SPACE, objectives=LOSS)
    assert (search.add_table(path), search.add_table(path)) == (2, 0)
    assert results(search) == {
        "rate=0.01 depth=2 norm=batch": 0.5,
        "rate=0.1 depth=4 norm=batch": 0.5,
    }
    assert (search.earlier[1].seconds, search.earlier[1].metrics["size"]) == (60, 9)
    for misfit in (
        "line 5: for rate, '5.0' is not in",
        "line 6: it lacks depth",
        "line 7: it has no number for Loss",
    ):
        assert misfit in caplog.text


def test_an_optuna_export_gives_only_its_complete_trials(caplog):
    def objective(trial):
        value = trial.suggest_float("rate", 1e-4, 1, log=True) + trial.suggest_int("depth", 1, 8)
        trial.report(value + 1, 1)
        if trial.number % 3 == 0:
            raise optuna.TrialPruned
        return value

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective, 9)
    search = Search(SPACE, objectives=LOSS)
    assert search.add_table(study.trials_dataframe()) == 6
    assert search.best.value == study.best_value
    assert "line 2, 5, 8: its state is PRUNED" in caplog.text


def test_a_search_takes_in_anothers_own_table():
    first = Search(SPACE, "rs", objectives=LOSS, steps=9, stopper="halving")
    first.run(lambda cell: (cell["rate"] + 1 / step for step in range(1, 10)), 12)
    second = Search(SPACE, objectives=LOSS)
    second.add_table(first.to_frame())
    assert results(second) == {str(t.cell): t.value for t in first.trials if t.value is not None}


def test_only_the_end_of_a_whole_curve_is_a_result(caplog):
    rows = [(0.1, 1, epoch, 1 / epoch) for epoch in (1, 2, 3, 4)] + [(0.1, 2, 1, 0.01)]
    search = Search(SPACE, direction="minimize")
    table = pd.DataFrame(rows, columns=["rate", "layers", "epoch", "error"])
    with pytest.raises(InputError, match="no column depth, but only rate, layers"):
        search.add_table(table)
    search.add_table(table, columns={"layers": "depth", "error": "value"})
    assert results(search) == {"rate=0.1 depth=1 norm=batch": 0.25}
    assert "its training ends at epoch 1 of 4" in caplog.text


def test_graph_cells_are_read_from_their_texts():
    cells = list(map(str, get_space("201").cells()))[:3]
    search = Search("201")
    assert search.add_table(pd.DataFrame({"arch": cells, "value": [0.1, 0.9, 0.5]})) == 3
    assert str(search.best.cell) == cells[1]
    with pytest.raises(InputError, match="no row fits"):
        search.add_table(pd.DataFrame({"arch": ["nonsense"], "value": [1]}))
