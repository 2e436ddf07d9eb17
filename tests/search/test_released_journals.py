import json
import shutil
from pathlib import Path

import pytest

from tests.search.journal_samples import CONTINUED, SAMPLES, contents, continuation, open_search

FOLDER = Path(__file__).parents[1] / "formats" / "1" / "journals"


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


@pytest.mark.parametrize("sample", CONTINUED)
def test_it_goes_on_as_that_release_did(sample, tmp_path):
    with reopened(sample, tmp_path) as search:
        assert continuation(search) == expected(sample)["continuation"]
    # A second start would mean that the stored settings or asks were not recognised.
    assert (tmp_path / f"{sample}.jsonl").read_text().count('"event":"start"') == 1
