"""The recipes run on the real libraries, and their page quotes them as they are."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from simnas import main, read_journal
from tests.manual import RECIPES_PAGE, ROOT, code_blocks

RECIPES = ROOT / "examples/recipes"


def needs(*modules):
    """Skip without these modules. They are slow to import, so they are only looked for."""
    missing = [name for name in modules if not find_spec(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # A recipe that downloads anything then fails.


def run(script):
    result = subprocess.run([sys.executable, RECIPES / script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Best: " in result.stdout


def best_and_stopped(journal, steps):
    """Check what all recipes' searches have in common, and return those trials."""
    search = read_journal(journal)
    assert {trial.state for trial in search.trials} == {"complete", "stopped"}
    for trial in search.trials:
        assert [step for step, _ in trial.curve] == list(range(1, trial.step + 1))
        assert (trial.step == steps) == (trial.state == "complete")
    events = [
        json.loads(line)["event"] for line in Path(journal).read_text("utf-8").splitlines()[1:]
    ]
    assert events[: events.index("tell")].count("ask") == 2  # Two trials were under way at once.
    return search.best, [trial for trial in search.trials if trial.state == "stopped"]


@needs("xgboost")
def test_xgboost():
    import xgboost

    run("tune_xgboost.py")
    best, stopped = best_and_stopped("xgboost/journal.jsonl", steps=30)
    assert best.value < 0.4
    for trial in [best, *stopped]:
        model = xgboost.Booster(model_file=trial.folder / "model.json")
        assert model.num_boosted_rounds() == trial.step


@needs("lightning")
def test_lightning():
    run("tune_lightning.py")
    best, stopped = best_and_stopped("lightning/journal.jsonl", steps=10)
    assert best.value < 0.3
    for trial in [best, *stopped]:
        (checkpoint,) = trial.folder.glob("checkpoints/*")
        assert checkpoint.name.startswith(f"epoch={trial.step - 1}-")


@needs("transformers", "accelerate")
def test_hugging_faces_trainer():
    run("tune_hugging_face.py")
    best, stopped = best_and_stopped("hugging-face/journal.jsonl", steps=6)
    assert best.value < 2  # Guessing has a loss of 2.3.
    batches = 7
    assert (best.folder / f"checkpoint-{6 * batches}/model.safetensors").exists()
    for trial in stopped:
        assert not (trial.folder / f"checkpoint-{6 * batches}").exists()


@needs("transformers", "accelerate", "optuna")
def test_hugging_faces_own_search_in_two_processes():
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    logs = [Path("first.log"), Path("second.log")]
    workers = []
    for log in logs:
        with log.open("w") as file:
            command = [sys.executable, RECIPES / "hugging_face_with_optuna.py"]
            workers.append(subprocess.Popen(command, stdout=file, stderr=file))
    codes = [worker.wait() for worker in workers]
    for code, log in zip(codes, logs, strict=True):
        output = log.read_text("utf-8")
        assert code == 0, output
        assert len(re.findall(r"Trial \d+ (?:finished|pruned)", output)) == 5

    storage = JournalStorage(JournalFileBackend("hugging-face-study/study.log"))
    study = optuna.load_study(study_name="digits", storage=storage)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "PRUNED"}
    assert len({trial.params["learning_rate"] for trial in study.trials}) == 10
    assert study.best_value < 2  # Guessing has a loss of 2.3.


@needs("hydra")
def test_the_pages_command_tunes_an_unedited_hydra_script(monkeypatch):
    shutil.copytree(RECIPES / "hydra_app", "examples/recipes/hydra_app")
    # The command's `python` is then this one, as in an activated environment.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (command,) = [block for block in code_blocks(RECIPES_PAGE, "sh") if "hydra_app" in block]
    _, *arguments = shlex.split(command.replace("\\\n", " "))
    arguments[arguments.index("--trials") + 1] = "5"  # Each trial spends seconds on imports.
    assert main(arguments) == 0
    best, _ = best_and_stopped("hydra-tuning/journal.jsonl", steps=20)
    assert best.value < 0.2
    settings = (best.folder / ".hydra/config.yaml").read_text("utf-8")
    assert f"seed: {best.seed}\n" in settings
    width = re.search(r"model.width=(\d+)", best.cell)[1]
    assert f"width: {width}\n" in settings


def test_the_page_quotes_the_recipes():
    scripts = [script.read_text("utf-8") for script in RECIPES.glob("*.py")]
    for snippet in code_blocks(RECIPES_PAGE, "python"):
        assert any(snippet in script for script in scripts), snippet
