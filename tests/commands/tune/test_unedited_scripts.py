"""Scripts that read a configuration and print free text."""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from simnas import InputError, ParameterSpace, main, read_journal
from simnas.commands.tune.config_file import ConfigFile

SCRIPT = """
import json, logging, os, sys
config, folder, seed, *sizes = sys.argv[1:]
config = json.load(open(config))
assert os.path.isdir(folder) and seed.isdecimal() and sizes == ["64", "32"]
for epoch in range(1, 5):
    logging.warning("Epoch %d/4 val_loss: %s as %s", epoch, config["model"]["x"], config["token"])
"""


def tune(options="", config="--config base.json"):
    usual = "tune space.toml --minimize val_loss --algorithm rs --trials 6 --steps 4 --out out"
    script = [sys.executable, "-S", "train.py", "{config}", "{folder}", "{seed}", "{*sizes}"]
    return main([*shlex.split(f"{usual} {config} {options}"), "--", *script])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text('"model.x" = {low = 1, high = 8}\nsizes = [[64, 32]]')
    Path("base.json").write_text('{"model": {"x": 0}, "token": "made-up"}')
    Path("train.py").write_text(SCRIPT)


def copy_of(name, text, values):
    Path(name).write_text(text)
    space = ParameterSpace({key: [value] for key, value in values.items()})
    ConfigFile(Path(name), space.parameters).write(space.cell(values), Path("copy"))
    return Path("copy", name).read_text()


def test_a_script_is_tuned_through_its_configuration_and_its_log(capsys, caplog):
    assert tune("--step epoch --stopper halving") == 0
    journal = read_journal("out")
    assert {trial.state for trial in journal.trials} == {"complete", "stopped"}
    assert journal.best.curve == [(step, 1) for step in (1, 2, 3, 4)]
    assert caplog.text.count("from 'WARNING:root:Epoch 4/4 val_loss: ") == 1
    assert "made-up" not in caplog.text
    command = capsys.readouterr().out.partition("Its command: ")[2].splitlines()[0]
    repeated = subprocess.run(shlex.split(command), capture_output=True, text=True, check=True)
    assert f"val_loss: {journal.best.value:g} " in repeated.stderr

    assert tune() == 2
    assert "with --step epoch" in capsys.readouterr().err
    assert tune("--step epoch --pattern 'val_loss=: (.)'") == 2
    assert "with no --pattern" in capsys.readouterr().err
    Path("base.json").write_text('{"model": {"x": 0}, "token": "another"}')
    assert tune("--step epoch") == 2
    assert "changed in base.json" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "name that with --config"),
        ("--config other.yaml", "no entry 'model.x'. Did you mean 'model.y'"),
        ("--config train.py", "must end in"),
        ("--config base.json --pattern val_loss", "NAME=REGEX"),
        ("--config base.json --pattern 'val_loss=('", "no regular expression"),
        ("--config base.json --pattern val_loss=x", "needs one group"),
        ("--config base.json --step 4", "--steps"),
    ],
)
def test_wrong_options_are_refused_before_anything_runs(options, cause, capsys):
    Path("other.yaml").write_text("model: {y: 1}")
    assert tune(config=options) == 2
    assert cause in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("name", "text", "load"),
    [
        ("a.yaml", "a:\n  rate: 1\n  name: x\nb: [1, 2]\nc.d: 1", yaml.safe_load),
        ("a.json", '{"a": {"rate": 1, "name": "x"}, "b": [1, 2], "c.d": 1}', json.loads),
        ("a.toml", 'b = [1, 2]\n"c.d" = 1\n[a]\nrate = 1\nname = "x"', tomllib.loads),
    ],
)
def test_values_keep_their_types(name, text, load):
    copied = copy_of(name, text, {"a.rate": 1e-5, "a.name": "no", "b.1": [3], "c.d": True})
    assert load(copied) == {"a": {"rate": 1e-5, "name": "no"}, "b": [1, [3]], "c.d": True}


def test_the_rest_of_a_yaml_file_keeps_its_spelling_and_its_tags():
    text = "# @package _global_\na: 1e-3\nb: no\nc: ${a}\nd: !!python/name:os.getcwd ''\nx: 1\n"
    assert copy_of("a.yaml", text, {"x": 2}) == text.replace("x: 1", "x: 2")


def test_aliases_follow_their_anchor_and_not_the_reverse():
    text = "a: &a {x: 1, y: 1}\nb: *a\nc: {<<: *a}"
    copied = yaml.safe_load(copy_of("a.yaml", text, {"b.y": 3, "c.y": 4, "a.x": 2}))
    assert copied == {"a": {"x": 2, "y": 1}, "b": {"x": 2, "y": 3}, "c": {"x": 2, "y": 4}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x: 1\nx: 2", "line 2 repeats"),
        ("", "no entries"),
        ("x: {y: 1}", "whole table"),
        ("x: 1\n---\nx: 2", "single document"),
        ("token: made-up: 1", "not allowed here in line 1. Mend it$"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        copy_of("a.yaml", text, {"x": 2})
