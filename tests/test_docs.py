"""The examples in docstrings and in the docs run as written, and the docs' links resolve."""

import doctest
import importlib
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from simnas import read_journal
from tests.manual import PAGES, PAGES_TO_RUN, ROOT, code_blocks, prose

PAGES_WITH_SNIPPETS = [page for page in PAGES_TO_RUN if code_blocks(page, "python")]


@pytest.mark.parametrize("name", ["encoding", "network", "predictors", "suade", "suals"])
def test_a_module_is_useful_alone(name, tmp_path):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > 2
    assert not failed
    script = (
        f"import sys, numba; sys.path[0] = {str(ROOT)!r}; before = dict(vars(numba.config));"
        f"import {name}; assert vars(numba.config) == before;"
        "assert not {'matplotlib', 'joblib', 'torch'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES_WITH_SNIPPETS, ids=lambda page: page.name)
def test_the_snippets_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, builtin):
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(code_blocks(page, "python")), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    if page.name == "tutorial.md":
        assert result.stdout == "".join(code_blocks(page, "text"))


# test_deploy.py runs the first, in a process that has loaded the exporter already, and
# test_shrink_gpt2.py runs the second on a model that needs no download.
RUN_ELSEWHERE = {ROOT / "examples/images_to_onnx.py", ROOT / "examples/shrink_gpt2.py"}
EXAMPLES = sorted({*ROOT.glob("examples/*.py")} - RUN_ELSEWHERE)


# For each example, options that make it quick, the pattern of its result, and its bounds.
EXPECTED = {
    "cell_and_settings": ("2", r"Test accuracy after 6 epochs: ([\d.]+)%", 80, 100),
    "digits": ("--trials 3 --epochs 2 --final-epochs 20", r"Test error: ([\d.]+)%", 0, 4.99),
    "own_space": ("", r"Best: .*value=([\d.]+)", 0, 16**2),  # At most one width is a step off.
    "parallel_trials": ("", r"Best: .* a loss of ([\d.]+), by worker \d", 0, 0.005),
    "tune_a_classifier": ("", r"Best: .*value=([\d.]+)", 0.97, 1),
    "with_optuna": ("", r"Best on scikit-learn's digits: ([\d.]+)%", 96, 100),
}
PICTURES = {"cell_and_settings": "best-cell.png", "parallel_trials": "network.png"}


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.name)
def test_an_example_finds_a_good_cell(script, tmp_path, monkeypatch, builtin):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    options, pattern, least, most = EXPECTED[script.stem]
    result = subprocess.run(
        [sys.executable, script, *options.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Best" in result.stdout
    assert least <= float(re.search(pattern, result.stdout)[1]) <= most
    if picture := PICTURES.get(script.stem):
        assert np.asarray(Image.open(tmp_path / picture).convert("L")).std() > 5  # It is not blank.
    if script.stem == "digits":
        assert "show 0 1 2 3 4" in result.stdout
    if script.stem == "tune_a_classifier":
        states = [trial.state for trial in read_journal(tmp_path / "digits.jsonl").trials]
        assert states == ["complete"] * 30


def anchors(page):
    """Return the anchors of the page's headings, as GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    targets = re.findall(r"\]\(([^)]+)\)", prose(page))
    return [target for target in targets if not target.startswith("https://")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in relative_links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:simnas|tests|tools)/[\w/.]*)`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_links_every_page():
    readme, *others = PAGES
    assert {ROOT / link for link in relative_links(readme)} >= set(others)
