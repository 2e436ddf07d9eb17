"""The examples in docstrings and in the docs run as written."""

import doctest
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    path
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if "```python" in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", ["encoding", "network", "predictors", "suade", "suals", "cate"])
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_run(page, tmp_path, monkeypatch, builtin):
    script = tmp_path / "snippets.py"
    blocks = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    script.write_text("\n".join(blocks), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_the_examples_run(script, tmp_path, monkeypatch, builtin):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    shorter = ["--trials", "3", "--epochs", "2", "--final-epochs", "20"] * (script.stem == "digits")
    result = subprocess.run(
        [sys.executable, script, *shorter], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Best" in result.stdout
    if shorter:
        assert float(re.search(r"Test error: ([\d.]+)%", result.stdout)[1]) < 5
        assert "show 0 1 2 3 4" in result.stdout
