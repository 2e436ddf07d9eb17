"""Installed, simnas works from another folder, beside a user's own modules of the same names."""

import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from simnas.experiments.code_identity import code_digest
from simnas.support.sources import source_files

ROOT = Path(__file__).parent.parent


PRINT_DIGEST = "from simnas.experiments.code_identity import code_digest; print(code_digest())"


def call(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = tmp_path_factory.mktemp("package") / "simnas"
    shutil.copytree(
        ROOT, clone, ignore=shutil.ignore_patterns(".*", "__pycache__", "figures", "dist")
    )
    for command in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m t"):
        call("git", *command.split(), cwd=clone)
    return clone


@pytest.mark.parametrize(
    ("edited", "keeps_runs"),
    [
        ("simnas/reports/palette.py", True),
        ("simnas/pictures/cell_diagram.py", True),
        ("simnas/search/views/importance.py", True),
        ("simnas/search/budget.py", False),
        ("simnas/search/executors/table.py", False),
        ("simnas/search/executors/processes.py", True),
        ("suals.py", False),
        ("simnas/spaces/darts/graph.py", False),
    ],
)
def test_only_an_edit_that_could_change_a_run_discards_stored_runs(clone, edited, keeps_runs):
    original = (clone / edited).read_bytes()
    (clone / edited).write_bytes(original + b"# An edit.\n")
    digest = call(sys.executable, "-c", PRINT_DIGEST, cwd=clone).strip()
    (clone / edited).write_bytes(original)
    assert (digest == code_digest()) == keeps_runs


def test_without_extras_only_the_names_that_need_one_are_refused():
    script = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
hidden = ("torch", "optuna")
PathFinder.find_spec = lambda name, *rest: None if name in hidden else find(name, *rest)
from simnas import *
import simnas
for name in ("Trainer", "OptunaSampler"):
    try:
        getattr(simnas, name)
    except InputError as error:
        print(error)
"""
    for_trainer, for_sampler = call(sys.executable, "-c", script, cwd=ROOT).splitlines()
    assert "Trainer needs torch" in for_trainer
    assert "pip install '.[optuna]'" in for_sampler


def test_every_kernel_counts_in_the_key_of_the_kernels_cache():
    modules = [*ROOT.glob("*.py"), *ROOT.glob("simnas/**/*.py")]
    with_kernels = {path for path in modules if "@kernel" in path.read_text("utf-8")}
    assert len(with_kernels) > 10
    assert with_kernels <= set(source_files().values())


@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_an_installed_copy(clone, tmp_path, way, builtin):
    target = f"git+{clone.as_uri()}" if way == "git" else clone
    if way == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path, clone)  # by way of an sdist
        (target,) = tmp_path.glob("*.whl")
        assert {name.split("/")[0][:7] for name in zipfile.ZipFile(target).namelist()} == {
            "simnas",
            "simnas-",
        }

    # A new environment that borrows this one's dependencies.
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    packages = Path(call(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(python, "-m", "pip", "install", target)

    work = tmp_path / "work"
    work.mkdir()
    for name in {path.stem for path in ROOT.glob("*.py")} - {"simnas"} | {
        "spaces",
        "nets",
        "image_sets",
        "benchmarks",
    }:
        (work / f"{name}.py").write_text("raise RuntimeError('the user\\'s own module')")
    script = (
        "import sys, simnas; from simnas import Search, Predictor, load_benchmark;"
        "assert not {'torch', 'matplotlib', 'optuna'} & set(sys.modules); from simnas import *;"
        "print(simnas.__file__)"
    )
    assert Path(call(python, "-c", script, cwd=work).strip()).is_relative_to(packages)
    assert call(python, "-c", PRINT_DIGEST, cwd=work).strip() == code_digest()
    command = tmp_path / "env/bin/simnas"
    assert "--bench" in call(command, "--help", cwd=work)
    for subcommand in ("pretrain", "images"):
        assert "--device" in call(command, subcommand, "--help", cwd=work)
    assert call(python, "-c", "import simnas; simnas.load_encoder('301')", cwd=work) == ""
    if way == "wheel":  # the three give the same files, and each would compile the kernels anew
        call(
            command,
            "--bench",
            "all",
            "--seeds",
            2,
            "--jobs",
            2,
            "--algorithms",
            "suals-wa",
            cwd=work,
        )
        assert (work / "figures/all-builtin/figure_18.png").exists()
