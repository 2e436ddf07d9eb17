"""Secrets stay out of what a search or a comparison stores and shows."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from simnas import Search, main, read_journal
from simnas.experiments.configurations import Configuration

SECRET = "Made-Up-0123456789"
SPACE = {"key": ["Class-Mean", "Class-Max"]}


def leaky(cell):
    secret = os.environ["SERVICE_TOKEN"]
    yield {"loss": 1, "note": f"as {secret}", "used": [secret], "api_key": "other", "token": 7}
    if cell["key"] == "Class-Max":
        raise PermissionError(f"{secret} was refused with --key {cell['key']}")


@pytest.mark.parametrize("workers", [{}, {"timeout": 60}])
def test_an_objectives_errors_and_metrics_are_masked(workers, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SERVICE_TOKEN", SECRET)
    path = tmp_path / "journal.jsonl"
    with Search(SPACE, "rs", objectives={"loss": "minimize"}, journal=path) as search:
        best = search.run(leaky, 2, **workers)
    assert best.metrics == {
        "loss": 1,
        "note": "as ***",
        "used": '["***"]',
        "api_key": "***",
        "token": 7,
    }
    assert "*** was refused with --key Class-Max" in path.read_text()
    assert SECRET not in path.read_text() + caplog.text


def test_what_is_told_is_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", SECRET)
    path = tmp_path / "journal.jsonl"
    with Search({"x": [1, 2, 3]}, "rs", objectives={"loss": "minimize"}, journal=path) as search:
        search.add({"x": 1}, {"loss": 1, "note": SECRET})
        search.tell(search.ask(), {"loss": 1, "note": SECRET})
        command = ["fetch", "--password", "Another-one"]
        search.fail(search.ask(), subprocess.CalledProcessError(1, command, f"no {SECRET}"))
    assert path.read_text().count("***") == 5
    assert SECRET not in path.read_text()
    assert "Another-one" not in path.read_text()


def test_the_report_of_a_journal_with_secrets_is_masked(tmp_path, capsys):
    path = tmp_path / "journal.jsonl"
    with Search({"x": [1, 2, 3]}, "rs", direction="minimize", journal=path) as search:
        for error in ("ran with NAMEFIRST", "FIRST was refused", "and so was SECOND"):
            search.fail(search.ask(), error)
    # These replacements make the journal that release 0.2.0 would have written.
    old = path.read_text().replace("NAME", "--token ").replace("FIRST", SECRET)
    path.write_text(old.replace("SECOND", "hunter2"))
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/2.log").write_text("$ train --password hunter2\n")

    assert read_journal(path).to_frame()["error"][1] == "*** was refused"
    assert main(["show", str(tmp_path)]) == 0
    shown = (tmp_path / "report.html").read_text(encoding="utf-8") + capsys.readouterr().out
    assert "and so was ***" in shown
    assert SECRET not in shown


def test_a_stored_plans_command_is_masked_when_it_is_drawn(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "formats/1/runs", tmp_path / "runs")
    assert main(["--redraw", "--out", str(tmp_path)]) == 0
    path = tmp_path / "runs/plan.json"
    plan = json.loads(path.read_text())
    plan["content"]["command"] = f"python compare.py --hf-token {SECRET} --max-tokens 512"
    path.write_text(json.dumps(plan))

    assert main(["--redraw", "--out", str(tmp_path)]) == 0
    stored = (tmp_path / "report.html").read_text(encoding="utf-8") + path.read_text()
    assert stored.count("--max-tokens 512") == 2
    assert SECRET not in stored


def test_a_secret_setting_is_in_no_label():
    configuration = Configuration("mine", (("api_key", SECRET), ("max_tokens", 9)), scale_free=True)
    assert configuration.labelled("Mine") == "Mine (api_key=***, max_tokens=9)"
    assert configuration.describe("101") == "api_key=*** max_tokens=9"
