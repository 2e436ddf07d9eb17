import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from simnas import InputError
from simnas.support.fingerprints import fingerprint
from simnas.support.users_code import describe_error, load_object
from tests.manual import ROOT


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


def capturing(value):
    class Made:
        @staticmethod
        def get():
            return [value for _ in range(1)]

    return Made


class Holder:
    def __init__(self, value):
        self.value = value

    def get(self):
        return self.value


@pytest.mark.parametrize("reference", ["edited.py:VALUE", "edited:VALUE"])
def test_an_edit_within_a_second_is_seen(folder, reference):
    for value in (1, 2, 1):
        (folder / "edited.py").write_text(f"VALUE = [{value}]")
        assert load_object(reference) == [value]
        assert load_object(reference) is load_object(reference)


@pytest.mark.parametrize(
    "content",
    [
        "NAME = 'é'\r\n".encode(),
        "NAME = 'é'".encode("utf-8-sig"),
        "# coding: latin-1\nNAME = 'é'".encode("latin-1"),
    ],
)
def test_a_file_is_read_as_python_reads_it(folder, content):
    (folder / "my method.v2.py").write_bytes(content)
    assert load_object("my method.v2.py:NAME") == "é"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Mien: pass", "Did you mean 'Mien'"),
        ("\nclass Mine(", r"SyntaxError.*line 2"),
        ("\n\nimport absent", r"ModuleNotFoundError.*broken\.py, line 3"),
        ("raise SystemExit(2)", "SystemExit"),
    ],
)
def test_a_broken_file_is_explained(folder, source, message):
    (folder / "broken.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load_object("broken.py:Mine")


@pytest.mark.parametrize(
    "make",
    [
        lambda value: lambda *, rate=value: rate,
        lambda value: [lambda: 0, lambda: 1][value],
        lambda value: partial(max, value),
        lambda value: partial(max, [value]),
        Holder,
        lambda value: Holder(value).get,
    ],
)
def test_variants_from_one_file_are_told_apart(make):
    assert fingerprint(make(0)) == fingerprint(make(0)) != fingerprint(make(1))


@pytest.mark.parametrize("made", [capturing(0), capturing(0).get, partial(capturing(0).get)])
def test_code_that_may_have_captured_values_is_never_recognised(made):
    assert fingerprint(made) != fingerprint(made)


def test_a_scripts_code_is_known_with_its_command_line(folder):
    (folder / "script.py").write_text(
        "import sys\nfrom simnas.support.fingerprints import fingerprint\n"
        "class Mine:\n    rate = float(sys.argv[1])\nprint(fingerprint(Mine))"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    first, again, other = (
        subprocess.check_output([sys.executable, "script.py", rate], env=environment)
        for rate in "112"
    )
    assert first == again != other


@pytest.mark.parametrize(
    "source",
    ["from aid import step\ndef run(): return step()", "import aid\ndef run(): return aid.step()"],
)
def test_an_edit_to_a_function_that_is_called_counts(folder, source):
    (folder / "mine.py").write_text(source)
    (folder / "aid.py").write_text("def step(): return 1")
    before = fingerprint(load_object("mine.py:run"))
    (folder / "aid.py").write_text("def step(): return 2")
    assert fingerprint(load_object("mine.py:run")) != before


def test_code_that_is_older_than_its_file_does_not_pass_for_the_new(folder):
    (folder / "stale.py").write_text("def run(): return 1")
    old = load_object("stale:run")
    (folder / "stale.py").write_text("def run(): return 2")
    assert fingerprint(old) != fingerprint(load_object("stale:run"))


def test_code_without_a_file_is_never_recognised():
    made = type("Made", (), {"__module__": "a_notebook"})
    assert fingerprint(made) != fingerprint(made)


def test_an_error_inside_a_library_names_the_users_line():
    with pytest.raises(ValueError, match="same shape") as caught:
        np.stack([np.zeros(1), np.zeros(2)])
    assert describe_error(caught.value).endswith("np.stack([np.zeros(1), np.zeros(2)]))")
