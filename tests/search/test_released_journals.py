import json
import shutil
from pathlib import Path

import pytest

from tests.search.journal_samples import CONTINUED, SAMPLES, contents, continuation, open_search

FOLDER = Path(__file__).parents[1] / "formats" / "1" / "journals"
# That release shuffled these searches' neighbours unevenly, and its local search did not pass over
# risky cells. So they now ask for other cells.
CHANGED = ["categorical_ls", "301_ls", "nodes_ls", "nodes_suals-wa"]


def expected(sample):
    return json.loads((FOLDER / f"{sample}.expected.json").read_text())


def reopened(sample, folder):
    return open_search(sample, shutil.copy(FOLDER / f"{sample}.jsonl", folder))


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_journal_of_the_first_release_opens_whole(sample, tmp_path):
    with reopened(sample, tmp_path) as search:
        assert contents(search) == expected(sample)["contents"]
        (unfinished,) = search.pending
        assert search.ask() is unfinished


@pytest.mark.parametrize("sample", [name for name in CONTINUED if name not in CHANGED])
def test_it_goes_on_as_that_release_did(sample, tmp_path):
    with reopened(sample, tmp_path) as search:
        assert continuation(search) == expected(sample)["continuation"]
    # A second start would mean that the stored settings or asks were not recognised.
    assert (tmp_path / f"{sample}.jsonl").read_text().count('"event":"start"') == 1


@pytest.mark.parametrize("sample", CHANGED)
def test_a_search_whose_moves_changed_goes_on_from_all_its_results(sample, tmp_path):
    with reopened(sample, tmp_path) as search:
        assert len(continuation(search)) == len(expected(sample)["continuation"])
        rows = contents(search)
    *finished, _unfinished = expected(sample)["contents"]
    assert rows[: len(finished)] == finished
    assert len({cell for _, cell, *_ in rows}) == len(rows)
