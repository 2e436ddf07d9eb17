import shlex
import sys

import pytest

from simnas import Float, InputError, ParameterSpace
from simnas.commands.tune.template import Template

SPACE = ParameterSpace(
    {
        "rate": Float(1e-6, 1),
        "name": ["a b; $HOME {rate}"],
        "sizes": [[64, 32]],
        "on": [True, False],
        "off": [True, False],
        "idle": Float(0, 1, when={"on": [False]}),
    }
)
CELL = SPACE.cell(
    {"rate": 1e-5, "name": "a b; $HOME {rate}", "sizes": [64, 32], "on": True, "off": False}
)


def filled(arguments):
    return Template([sys.executable, *shlex.split(arguments)], SPACE.parameters).filled(CELL, 7)[1:]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--lr {rate} lr={rate} runs/{trial}", ["--lr", "1e-05", "lr=1e-05", "runs/7"]),
        ("{name} {sizes} ''", ["a b; $HOME {rate}", "[64, 32]", ""]),
        ("--hidden {*sizes} --seed {seed}", ["--hidden", "64", "32", "--seed", "0"]),
        ("{on} {off} {--on} -v {--off}", ["true", "false", "--on", "-v"]),
        ("-a --idle {idle} {idle} -b", ["-a", "-b"]),
        ("-a --idle={idle} -b idle={idle} file {idle}", ["-a", "-b", "file"]),
        ("""'{"a": {"b": {rate}}}' {} {1,2}""", ['{"a": {"b": 1e-05}}', "{}", "{1,2}"]),
        ("${{HOME}} {{rate}} {{{rate}}}", ["${HOME}", "{rate}", "{1e-05}"]),
    ],
)
def test_a_cell_is_filled_in(arguments, expected):
    assert filled(arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("{rat}", "Did you mean 'rate'"),
        ("{rate:.2f}", "has a format"),
        ("{--rate}", r"\[true, false\]"),
        ("{*rate}", "needs lists"),
        ("{*size}", "Did you mean 'sizes'"),
        ("a={*sizes}", "of their own"),
        ("x{--on}", "of its own"),
        ("{rate},{idle}", "not always active together"),
    ],
)
def test_a_wrong_placeholder_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        filled(arguments)


def test_a_parameter_wins_over_a_placeholder_of_its_name():
    space = ParameterSpace({"seed": [5], "config": ["small"]})
    template = Template([sys.executable, "{seed}", "{config}"], space.parameters)
    assert template.filled({"seed": 5, "config": "small"}, 7, seed=9)[1:] == ["5", "small"]


def test_a_command_in_one_argument_is_refused():
    with pytest.raises(InputError, match=r"no program 'python train\.py'"):
        Template(["python train.py"], SPACE.parameters)
    with pytest.raises(InputError, match="no program 'python train"):
        Template(["python train.py --lr {rate}"], SPACE.parameters)
