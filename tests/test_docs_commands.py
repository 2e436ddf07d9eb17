"""Every shell command of the manual runs with a small budget, or is listed with its reason."""

import argparse
import gzip
import os
import re
import runpy
import shlex
import shutil
import socket
import sys
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from PIL import Image

from simnas import Search
from simnas.algorithms.pooled import pool
from tests.manual import PAGES, PAGES_TO_RUN, ROOT, code_blocks, prose

SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]

# Other programs' commands, which are not run.
FOREIGN = {
    "python3 -m venv .venv": ".ci/run runs it",
    "pip install -r requirements.txt": "it needs the network",
    "pip install -r requirements-dev.txt": ".ci/run runs it",
    "python -m pytest": "it is what runs this test",
    "pip install .": "test_package.py runs it",
    "pip install '.[torch]'": "it needs the network",
    "pip install '.[onnx]'": "it needs the network",
    "pip install '.[dask]'": "it needs the network",
    "pip install smac": "it needs the network",
    "export SIMNAS_CACHE=/shared/simnas-cache": "it names a cluster's folder",
    "dask scheduler &": "it starts a server",
    "dask worker tcp://HOST:8786 --nworkers 8 --nthreads 1 &": "it needs a cluster",
}

# Our commands that only their own parser sees.
ONLY_PARSED = {
    "python run_all.py --bench 101 --download": "it needs the network",
    "simnas --bench 301 --download --scheduler tcp://HOST:8786": "it needs a cluster",
    "simnas export photos-search model.onnx": "it is slow, and test_deploy.py runs it",
    "python examples/shrink_gpt2.py --limit 70e6 --out small-gpt2": "it needs the network",
    "python -m tools.benchmark": "it takes many minutes",
    "python -m tools.benchmark SECTION": "it takes many minutes",
    "python -m tools.beside_release ../release": "it takes many minutes",
    "python -m tools.confirming --seeds 40": "it needs the real tables",
    "python -m tools.fit_forecaster": "it overwrites the shipped forecaster",
    "python -m tools.hints --seeds 100": "it needs the real tables",
    "python -m tools.kill_searches": "a test of the shared journal runs a short version",
    "python -m tools.parallel busy": "it sleeps for a minute",
    "python -m tools.parallel extra": "it needs the real tables",
    "python -m tools.ranges reporting": "it takes many minutes",
    "python -m tools.report_speed": "it measures for minutes",
    "python -m tools.hw_gpt m": "it needs the real data",
    "python -m tools.yahpo.run subo subo.jsonl": "it needs the real data",
    "python -m tools.yahpo.table subo.jsonl tpe.jsonl": "it needs the runs",
    "python -m tools.scaling": "it takes many minutes",
    "python -m tools.stopping reporting": "it needs the real tables",
    "simnas compare examples/held_out_tables.toml --data FOLDER": "it needs the real tables",
    "python -m tools.check_simulation FOLDER": "it needs the real tables",
    "python -m tools.fit_nb101_simulation FOLDER": "it overwrites the shipped simulation",
    "python -m tools.fit_nb301_simulation FOLDER": "it overwrites the shipped simulation",
}

JOURNAL_HEADER = "simnas journal"  # It only looks like a command.

SMALL_TRAININGS = (
    "--trials 2 --epochs 1 --width 8 --depth 3 --final-epochs 1 --final-width 8 --final-depth 3"
)


def commands_of(page):
    """Return the commands in the page's shell blocks, and then those in its sentences."""
    commands = []
    for block in code_blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            if not line.startswith("#"):
                commands += line.partition(" #")[0].replace(".venv/bin/", "").split("&&")
    in_sentences = re.findall(r"`((?:python3?|pip|simnas[\w-]*) [^`]+)`", prose(page))
    commands += [text for text in in_sentences if text != JOURNAL_HEADER]
    return list(dict.fromkeys(" ".join(command.split()) for command in commands))


def without_slurm(command):
    """Return what the first job of an `sbatch` array would run, or else the command itself."""
    if not command.startswith("sbatch "):
        return command.removeprefix("exec ")
    words = shlex.split(command)
    return words[words.index("--wrap") + 1].replace("$((50 * SLURM_ARRAY_TASK_ID))", "0")


def small_budget(command):
    """Return the options that make the command quick. A later option overrides an earlier one."""
    if re.fullmatch(r"(python -m )?simnas \w+", command):
        return "--help"  # A sentence only names it, without its required arguments.
    if "simnas compare" in command:
        return "--jobs 1 --seeds 2" if "few-shot" in command else "--jobs 1 --seeds 2 --queries 12"
    if "simnas images cifar" in command:
        return SMALL_TRAININGS
    if "simnas images" in command:
        return "--trials 2 --epochs 1 --width 5 --size 8 --final-epochs 1"
    if command.startswith(("simnas predict", "simnas show")):
        return ""
    if "simnas pretrain" in command:
        return "--preset small --steps 1 --cells small"
    if "draw_doc_pictures" in command:
        return "--out ."
    if "--redraw" in command:
        return "--jobs 1"
    if "few-shot" in command:
        return "--jobs 1 --seeds 2"
    options = "--jobs 1 --seeds 2 --queries 18"
    if "--study cate" in command:
        return f"{options} --figures cate-search"
    if "--study" in command or "--algorithms" in command:
        return options
    return f"{options} --figures {18 if '--bench 301' in command else 17}"


def with_small_budget(command):
    ours, dashes, script = command.partition(" -- ")
    options = "--trials 1 --jobs 1" if script else small_budget(command)
    return f"{ours} {options}{dashes}{script}"


def run(command, monkeypatch):
    """Run one of our commands in this process, and return its exit status."""
    program, *words = shlex.split(command)
    try:
        if program in SCRIPTS:
            return resolve_name(SCRIPTS[program])(words)
        assert program == "python", f"cannot run `{command}`; list it in FOREIGN with the reason"
        if words[0] == "-m":
            monkeypatch.setattr(sys, "argv", words[1:])
            runpy.run_module(words[1], run_name="__main__")
        else:
            monkeypatch.setattr(sys, "argv", words)
            runpy.run_path(str(ROOT / words[0]), run_name="__main__")
    except SystemExit as stop:
        return stop.code or 0
    return 0


def write_table(path, column, cells):
    rng = np.random.default_rng(0)
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.write(f"architecture,{column},seconds\n")
        file.writelines(f"{cell},{rng.uniform(0.8, 0.95):.4f},2000\n" for cell in cells)


def write_images(folder):
    rng = np.random.default_rng(0)
    for label in ("cat", "dog"):
        (folder / label).mkdir(parents=True)
        for number in range(10):
            pixels = rng.integers(256, size=(32, 32, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / label / f"{number}.png")


def write_comparison(folder):
    """Write the tables, the algorithm and the suite that the page on comparisons names."""
    page = ROOT / "docs/compare.md"
    snippets = code_blocks(page, "python")
    names = {}
    exec(snippets[0].partition("\nresults = ")[0], names)
    names["table"].to_csv(folder / "results.csv", index=False)
    (fronts_code,) = [snippet for snippet in snippets if "\nboth = " in snippet]
    exec(fronts_code.partition("\nboth = ")[0], names)
    names["table"].to_csv(folder / "devices.csv", index=False)
    algorithm_code = code_blocks(ROOT / "docs/extending.md", "python")[0]
    (folder / "mine.py").write_text(algorithm_code.partition("\ndef train")[0])
    (folder / "suite.toml").write_text(code_blocks(page, "toml")[0])


def write_script(folder):
    """Write the space and a script for the page on tuning, and copy its example."""
    page = ROOT / "docs/tune.md"
    (folder / "space.toml").write_text(code_blocks(page, "toml")[0])
    printed = code_blocks(page, "text")[0] + "\naccuracy: 1, latency: 2, params: 3"
    (folder / "train.py").write_text(f"print({printed!r})")
    shutil.copytree(ROOT / "examples/tune_digits", folder / "examples/tune_digits")


def write_journal(folder):
    folder.mkdir()
    space, objectives = {"depth": range(1, 9)}, {"loss": "minimize"}
    with Search(space, "rs", objectives=objectives, journal=folder / "journal.jsonl") as search:
        search.run(lambda cell: {"loss": 1 / cell["depth"], "latency": cell["depth"]}, 8)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory, space):
    """A folder with made-up data under the names that the commands use."""
    folder = tmp_path_factory.mktemp("stand-ins")
    cells = list(space.cells())
    write_table(folder / "mean_test.csv.gz", "test", cells)  # A search needs the whole space.
    write_table(folder / "validation_sample.csv.gz", "valid", cells[::900])
    write_comparison(folder)
    write_script(folder)
    write_journal(folder / "shown")
    write_images(folder / "photos")
    write_images(folder / "cifar-10-batches-bin")
    return folder


@pytest.fixture(scope="module")
def small_pools(tmp_path_factory):
    """CATE chooses from a few thousand cells, in a cache that no other test reads."""
    pool_keys = pool.pool_keys
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIMNAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(pool, "_OPEN", {})
        patch.setattr(pool, "pool_keys", lambda *arguments: pool_keys(*arguments)[::200])
        yield


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments, **keywords):
        pytest.fail("a command of the manual tried to use the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


def runnable_commands(page):
    listed = FOREIGN | ONLY_PARSED
    return [without_slurm(command) for command in commands_of(page) if command not in listed]


@pytest.mark.parametrize(
    "page", list(filter(runnable_commands, PAGES_TO_RUN)), ids=lambda page: page.name
)
def test_the_commands_run(page, stand_ins, small_pools, tmp_path, monkeypatch):
    shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # A script's `python` is then this one, as in an activated environment.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for command in runnable_commands(page):
        assert not re.search("--download|--scheduler", command), "list it in ONLY_PARSED"
        assert run(with_small_budget(command), monkeypatch) == 0, command


class Parsed(BaseException):
    """Stops a command once its parser has accepted the options."""


@pytest.mark.parametrize("command", ONLY_PARSED)
def test_the_other_commands_parse(command, monkeypatch):
    parse_args = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        parse_args(*arguments)
        raise Parsed

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(Parsed):
        run(command, monkeypatch)


def test_the_listed_commands_are_still_in_the_manual():
    in_manual = {command for page in PAGES for command in commands_of(page)}
    assert set(FOREIGN | ONLY_PARSED) <= in_manual


def test_no_block_hides_commands_under_another_language():
    for page in PAGES:
        fences = re.findall(r"^ *```(\w*)", page.read_text("utf-8"), re.MULTILINE)
        assert set(fences[::2]) <= {"sh", "python", "text", "csv", "toml"}, page.name
