"""What the whole command reads from a script, and what it passes on."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from simnas import main, read_journal
from tests.manual import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the scripts need sh")

FORMATS = ROOT / "tests" / "formats"
TOKEN, KEY = "made-up-token-0123", "made-up-key-4567"
LEAKY = """
[ "$1" != 2 ] || { echo "refused $3 and $SERVICE_KEY"; echo "got $*"; exit 1; }
echo "{\\"loss\\": $1, \\"user\\": \\"$3\\"}"
"""


def tune(options="", script="sh train.sh {x}"):
    usual = "tune space.toml --minimize loss --algorithm rs --trials 3 --out out"
    return main(f"{usual} {options} -- {script}".split())


def leaky(token=TOKEN):
    return f"sh train.sh {{x}} --hf-token {token} --max-tokens 512"


def texts(*names):
    return "".join(Path("out", name).read_text(encoding="utf-8") for name in names)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("SERVICE_KEY", KEY)
    Path("space.toml").write_text("x = [1, 2, 3]")
    Path("train.sh").write_text(LEAKY)


def test_secrets_are_in_no_file_that_is_sent_on_and_still_tell_commands_apart(capsys, caplog):
    assert tune(script=leaky()) == 0
    for name in ("report.html", "trials.csv", "journal.jsonl", "conditions.json"):
        assert "made-up" not in texts(name)
        assert "--max-tokens" in texts(name)
    assert "got 2 --hf-token *** --max-tokens 512" in texts("trials.csv")
    assert "made-up" not in capsys.readouterr().out + caplog.text

    assert tune(script=leaky()) == 0
    assert tune(script=leaky("made-up-anew")) == 2
    assert "512, which had another secret" in capsys.readouterr().err


def test_a_folder_of_version_1_goes_on_and_its_reports_are_masked():
    shutil.copytree(FORMATS / "1" / "tuning", "out")
    assert TOKEN in texts("journal.jsonl")
    assert main(["show", "out"]) == 0
    assert "made-up" not in texts("report.html")

    assert tune(script=leaky("made-up-anew")) == 2
    Path("space.toml").write_text("x = [1, 2, 3, 4]")
    assert tune("--trials 4", leaky()) == 0
    assert len(read_journal("out").trials) == 4
    assert "refused *** and ***" in texts("trials.csv")
    assert "made-up" not in texts("report.html", "trials.csv", "conditions.json")


def test_conditions_of_version_3_know_their_command():
    shutil.copytree(FORMATS / "1" / "tuning", "out")
    shutil.copy(FORMATS / "3" / "tuning" / "conditions.json", "out")
    assert json.loads(texts("conditions.json"))["version"] == 3
    assert tune(script=leaky("made-up-anew")) == 2
    assert tune(script=leaky()) == 0


def test_a_script_that_prints_epochs_is_stopped_early():
    Path("space.toml").write_text("x = {low = 1, high = 8}")
    line = '{\\"epoch\\": $epoch, \\"loss\\": $1}'
    Path("train.sh").write_text(f'for epoch in 1 2 3 4; do echo "{line}"; done')
    assert tune("--steps 4 --trials 8 --stopper halving") == 0
    journal = read_journal("out")
    assert "stopped" in [trial.state for trial in journal.trials]
    assert [step for step, _ in journal.best.curve] == [1, 2, 3, 4]


@pytest.mark.parametrize("counter", ['"iteration": 1', '"step": 500, "epoch": 1'])
def test_steps_that_could_stop_nothing_are_refused_and_the_result_is_kept(counter, capsys):
    Path("train.sh").write_text(f"""echo '{{{counter}, "loss": 7}}'""")
    assert tune("--steps 4") == 2
    assert "no trial can be stopped early" in capsys.readouterr().err
    assert [trial.value for trial in read_journal("out").trials] == [7]
    assert tune("--steps 4 --stopper none") == 0


def test_a_script_with_no_curve_is_run_to_its_end_and_says_so(caplog):
    Path("train.sh").write_text("""echo '{"loss": 7}'""")
    assert tune("--steps 4") == 0
    assert caplog.text.count("No trial is stopped early") == 1
