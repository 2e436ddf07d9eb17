"""A printed command is quoted for the shell of the system that prints it."""

from types import SimpleNamespace

import pytest

from simnas.support import shell

WORDS = ["python", r"C:\runs\train.py", "a b&c", "x<y"]


@pytest.mark.parametrize(
    ("platform", "line"),
    [
        ("linux", r"""env 'CELL={"a": "1&2"}' python 'C:\runs\train.py' 'a b&c' 'x<y'"""),
        ("win32", r'set CELL={"a": "1&2"}&& python C:\runs\train.py "a b&c" x^<y'),
    ],
)
def test_a_command_is_quoted_for_its_shell(platform, line, monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform=platform))
    assert shell.shell_line(WORDS, {"CELL": '{"a": "1&2"}'}) == line
    assert shell.shell_line(["python", "train.py"]) == "python train.py"
