"""The examples in docstrings and in the docs run as written, and the docs' links resolve."""

import doctest
import importlib
import re
import subprocess
import sys

import pytest

from tests.manual import PAGES, ROOT, code_blocks, prose

PAGES_WITH_SNIPPETS = [page for page in PAGES if code_blocks(page, "python")]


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


# test_deploy.py runs the one that is left out, in a process that has loaded the exporter already.
EXAMPLES = sorted({*ROOT.glob("examples/*.py")} - {ROOT / "examples/images_to_onnx.py"})


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_run(script, tmp_path, monkeypatch, builtin):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    shorter = []
    if script.stem == "digits":
        shorter = ["--trials", "3", "--epochs", "2", "--final-epochs", "20"]
    elif script.stem == "cell_and_settings":
        shorter = ["2"]
    result = subprocess.run(
        [sys.executable, script, *shorter], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Best" in result.stdout
    if script.stem == "digits":
        assert float(re.search(r"Test error: ([\d.]+)%", result.stdout)[1]) < 5
        assert "show 0 1 2 3 4" in result.stdout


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
