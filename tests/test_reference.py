"""docs/reference.md lists what the code has, and nothing else."""

import inspect
import re
from ast import literal_eval
from dataclasses import asdict
from fnmatch import fnmatch

import pytest

import simnas
from simnas.algorithms.catalogue import METHODS, paper_settings
from simnas.benchmarks.built_in import BUILT_IN
from simnas.experiments.studies.registry import STUDIES
from simnas.training.recipes import TrainingRecipe
from tests.manual import ROOT

REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")
COMMANDS = {
    "simnas": simnas.main,
    "simnas compare": lambda arguments: simnas.main(["compare", *arguments]),
    "simnas tune": lambda arguments: simnas.main(["tune", *arguments]),
    "simnas show": lambda arguments: simnas.main(["show", *arguments]),
    "simnas predict": lambda arguments: simnas.main(["predict", *arguments]),
    "simnas export": lambda arguments: simnas.main(["export", *arguments]),
    "simnas images": lambda arguments: simnas.main(["images", *arguments]),
    "simnas pretrain": lambda arguments: simnas.main(["pretrain", *arguments]),
}


def sections(text, marks):
    """Return the text under each heading that starts with `marks`, by its title."""
    _, *parts = re.split(rf"^{marks} (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(text):
    """Return the columns of each table row that starts with code."""
    lines = [line for line in text.splitlines() if line.startswith("| `")]
    return [line.strip("| ").split(" | ") for line in lines]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def signature(function):
    """Return the function's signature as text, without its annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def default_for(algorithm, column):
    """Read a column such as "`30`; `20` for `de`"."""
    usual, *exceptions = column.split("; ")
    for exception in exceptions:
        value, pattern = quoted(exception)
        if fnmatch(algorithm, pattern):
            return literal_eval(value)
    return literal_eval(usual.strip("`"))


CHAPTERS = sections(REFERENCE, "##")
SETTINGS = sections(CHAPTERS["Settings"], "###")
ENTRIES = [name.strip("`") for name, _ in rows(CHAPTERS["Python names"])]


def test_the_public_names_are_listed():
    public = {*simnas.__all__, *simnas._EXTRA_OF}
    assert {entry.partition("(")[0] for entry in ENTRIES} == public


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.partition("(")[0])
def test_a_name_has_its_signature(entry):
    name = entry.partition("(")[0]
    thing = getattr(simnas, name)
    if entry == name:
        assert inspect.isclass(thing), "only a class that users do not call may lack a signature"
    else:
        assert entry == name + signature(thing)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_options_and_their_choices_are_listed(command, capsys):
    with pytest.raises(SystemExit):
        COMMANDS[command](["--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    real = dict(re.findall(r"(--[\w-]+)(?:\s+\{(.*?)\})?", usage))

    if command == "simnas":  # These are checked after parsing, so that --help needs no Numba.
        real["--bench"] = ",".join([*BUILT_IN, "all"])
        real["--study"] = ",".join(name for name in STUDIES if name != "paper")

    listed = {}
    for options, _ in rows(sections(CHAPTERS["Commands"], "###")[f"`{command}`"]):
        for option in quoted(options):
            flag, _, value = option.partition(" ")
            listed[flag] = value.replace("\\|", ",") if "|" in value or value.islower() else ""
    assert listed == real


@pytest.mark.parametrize("algorithm", METHODS)
def test_an_algorithms_settings_and_defaults_are_listed(algorithm):
    listed = {}
    for heading, table in SETTINGS.items():
        if any(fnmatch(algorithm, pattern) for pattern in quoted(heading)):
            for name, default, _ in rows(table):
                listed[name.strip("`")] = default_for(algorithm, default)
    assert listed == asdict(paper_settings(algorithm, "101"))


def test_the_headings_of_the_settings_name_only_algorithms_that_exist():
    for pattern in quoted(" ".join(SETTINGS)):
        assert any(fnmatch(algorithm, pattern) for algorithm in METHODS), pattern


def test_the_training_settings_and_defaults_are_listed():
    listed = {
        name.strip("`"): literal_eval(default.strip("`"))
        for name, default, _ in rows(CHAPTERS["Training settings"])
    }
    assert listed == asdict(TrainingRecipe())


def test_the_guide_lists_every_algorithm():
    guide = sections((ROOT / "docs/search.md").read_text("utf-8"), "##")["Choosing an algorithm"]
    guide = sections(guide, "###")["All algorithms"]
    assert {name for names, *_ in rows(guide) for name in quoted(names)} == set(METHODS)
