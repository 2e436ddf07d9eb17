import subprocess
import sys

import pytest

from simnas import main
from simnas.commands.subcommands import SUBCOMMANDS
from tests.manual import ROOT


def help_of(arguments, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*arguments, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_a_subcommand_is_listed_and_has_its_own_help(name, capsys):
    assert f"\n  simnas {name} " in help_of([], capsys)
    assert help_of([name], capsys).startswith(f"usage: simnas {name} ")


def test_a_misspelt_subcommand_gets_the_right_one(capsys):
    assert main(["tnue", "space.toml"]) == 2
    assert "Did you mean 'tune'" in capsys.readouterr().err


@pytest.mark.parametrize("words", [[], *([name] for name in SUBCOMMANDS)], ids=" ".join)
def test_help_imports_nothing_slow(words):
    command = [sys.executable, "-X", "importtime", "-m", "simnas", *words, "--help"]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, check=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numba", "pandas", "torch"}
