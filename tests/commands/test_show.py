"""`simnas show`."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from simnas import Float, Search, main
from tests.manual import ROOT

ODD = "</script><img src=x onerror=alert(1)>$\\frac{$\x1b[31m"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A search that is still under way, with odd text wherever a user can put some."""
    folder = tmp_path_factory.mktemp("search")

    def objective(cell):
        if cell["rate"] > 0.03:
            raise ValueError(ODD)
        for step in range(1, 5):
            yield {f"loss{ODD}": cell["rate"] + 1e-3 / step}

    space = {"rate": Float(1e-5, 0.1, log=True), ODD.replace("=", ""): [ODD, "plain"]}
    objectives, journal = {f"loss{ODD}": "minimize"}, folder / "journal.jsonl"
    with Search(space, "rs", objectives=objectives, steps=4, journal=journal) as search:
        search.run(objective, queries=110)
        search.ask()
        assert main(["show", str(folder), "--top", "0"]) == 0
    return folder


def test_the_table_needs_no_numba_and_has_no_terminal_codes(folder, tmp_path):
    script = (
        "import builtins, sys, simnas; plain, loaded = print, []\n"
        "def watched(*texts, **keywords):\n"
        "    loaded.append('numba' in sys.modules); plain(*texts, **keywords)\n"
        "builtins.print = watched; assert simnas.main() == 0; assert not loaded[0]"
    )
    command = [sys.executable, "-c", script, "show", folder, "--top", "200", "--out", tmp_path]
    text = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout.decode()
    assert '"network":{' in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "1 pending" in text
    assert "\\x1b[31m" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("name", ["301_ls", "own_ls"])
def test_released_journals_are_shown(name, tmp_path, capsys):
    journal = tmp_path / "old.jsonl"
    shutil.copy(ROOT / f"tests/formats/1/journals/{name}.jsonl", journal)
    values = [json.loads(line).get("value") for line in journal.read_text().splitlines()]
    lowest = min(value for value in values if value is not None)
    assert main(["show", str(journal)]) == 0
    assert f"The lowest value is {lowest:.5g}" in capsys.readouterr().out
    assert ("graph of the best" in (tmp_path / "report.html").read_text()) == (name == "301_ls")


def test_a_search_without_results_is_shown(tmp_path, capsys):
    assert main(["show", str(tmp_path)]) == 2
    with Search(
        {"x": Float(0, 1)}, "rs", direction="maximize", journal=tmp_path / "journal.jsonl"
    ) as search:
        assert main(["show", str(tmp_path)]) == 0
        assert "no trials yet" in capsys.readouterr().out
        search.fail(search.ask(), "out of memory")
        assert main(["show", str(tmp_path)]) == 0
    assert "out of memory" in capsys.readouterr().out
    assert "out of memory" in (tmp_path / "report.html").read_text()


def test_errors_that_differ_in_numbers_count_as_one_and_sizes_are_spelled_out(tmp_path, capsys):
    with Search(
        {"x": Float(0, 1)}, "rs", direction="maximize", journal=tmp_path / "journal.jsonl"
    ) as search:
        for megabytes in (7, 800, 93):
            search.fail(search.ask(), MemoryError(f"it needs {megabytes} MB"))
        search.tell(search.ask(), 221620.5)
    assert main(["show", str(tmp_path)]) == 0
    assert "The highest value is 221620," in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"<li>(\d+) × .*?needs (\d+) MB", page) == [("3", "93")]
