import json

import pytest

from simnas.commands.tune.printed import objects_in, visible_lines

OUTPUT = b"".join(
    [
        b'{"n": 1}\r\n',
        b'config: {"n": 0}\n[1]\n{broken\n\xff\x00{\n',
        b'\r 50%|##  |\r100%|####| 9/9 [loss={0.1}]{"n": 2}\n',
        b'\x1b[32m  {"n": 3}\x1b[0m\n',
        b'{"n": NaN}\n{"n": -nan, "m":inf}\n',
        '{"n": "é"}'.encode(),
    ]
)


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_results_are_found_however_the_output_is_cut(size):
    chunks = [OUTPUT[at : at + size] for at in range(0, len(OUTPUT), size)]
    assert json.dumps(list(objects_in(chunks)), ensure_ascii=False) == (
        '[{"n": 1}, {"n": 2}, {"n": 3}, {"n": NaN}, {"n": NaN, "m": NaN}, {"n": "é"}]'
    )


def test_an_endless_or_bottomless_line_is_passed_over():
    chunks = [b'{"n": "', *[b"x" * 2**16] * 100, b'"}\n', b'{"n":' * 9999, b'\n{"n": 1}\n']
    assert list(objects_in(chunks)) == [{"n": 1}]


def test_a_log_is_quoted_as_a_terminal_shows_it():
    assert visible_lines(b"\r1%\r99%\r\n\n\x1b[31mError\x07\x1b[0m\n") == ["99%", "Error"]
