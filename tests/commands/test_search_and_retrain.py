import numpy as np
import pytest
from sklearn.datasets import load_digits

from simnas import Search, Trainer, main


@pytest.mark.parametrize("working", [0, 2, 7])
def test_the_same_command_goes_on_after_the_device_broke(working, tmp_path, monkeypatch, capsys):
    def epochs(self, cell):
        if next(trials_left, None) is None:
            lost()
        yield {"step": 5, "accuracy": 1 / len(str(cell)), "seconds": 1.0}

    def lost(*_, **__):
        raise RuntimeError("CUDA error: the device is lost")

    digits, data, out = load_digits(), tmp_path / "digits.npz", tmp_path / "out"
    np.savez(data, images=digits.images[:200], labels=digits.target[:200])
    options = "--space 201 --algorithm rs --trials 8 --final-epochs 1 --width 5 --device cpu"
    command = [str(data), "--out", str(out), *options.split()]
    monkeypatch.setattr(Trainer, "epochs", epochs)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "retrain", lost)
        trials_left = iter(range(working))
        assert main(["images", *command]) == 2
    said = capsys.readouterr().err
    assert "the device is lost" in said.splitlines()[-1]
    assert "Traceback" not in said
    trials_left = iter(range(8 - working))
    assert main(["images", *command]) == 0
    with Search("201", "rs", journal=out / "journal.jsonl") as search:
        assert [trial.state for trial in search.trials] == ["complete"] * 8
