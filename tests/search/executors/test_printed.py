import json

import pytest

from simnas.search.executors.scripts.expected import Expected
from simnas.search.executors.scripts.printed import JsonLine, results_in, visible_lines
from simnas.search.executors.scripts.text_lines import STDOUT, LineReader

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


def objects_in(chunks):
    results = results_in(chunks, LineReader(Expected(["n"]), STDOUT, {}, []))
    return [each.found for each in results if isinstance(each, JsonLine)]


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_results_are_found_however_the_output_is_cut(size):
    chunks = [OUTPUT[at : at + size] for at in range(0, len(OUTPUT), size)]
    assert json.dumps(list(objects_in(chunks)), ensure_ascii=False) == (
        '[{"n": 1}, {"n": 2}, {"n": 3}, {"n": NaN}, {"n": NaN, "m": NaN}, {"n": "é"}]'
    )


def test_an_endless_or_bottomless_line_is_passed_over(monkeypatch):
    monkeypatch.setattr("simnas.search.executors.scripts.printed._LONGEST_LINE", 2**20)
    chunks = [b'{"n": "', *[b"x" * 2**16] * 100, b'"}\n', b'{"n":' * 9999, b'\n{"n": 1}\n']
    assert list(objects_in(chunks)) == [{"n": 1}]


def test_a_log_is_quoted_as_a_terminal_shows_it():
    assert visible_lines(b"\r1%\r99%\r\n\n\x1b[31mError\x07\x1b[0m\n") == ["99%", "Error"]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        (b'{"n": 1}{"n": 2}\n', [1, 2]),
        (b'{"n": 1} {"n": 2}\t{"n": 3}\r\n', [1, 2, 3]),
        (b'{"n": 1}rank 1 is done', [1]),
        (b'rank 1 is done{"n": 1}{"n": 2}', [1, 2]),
        (b'{"n": 1}rank 1 is done{"n": 2}', [1, 2]),
        (b'\xef\xbb\xbf{"n": 1}\xef\xbb\xbf{"n": 2}', [1, 2]),
        (b'\r 9/9 [===] \x08\x08 {"n": 1}{"n": 2}\r 0/9', [1, 2]),
        (b'{"n": 1, "note": "}{\t"}', [1]),
        (b'{"n": 0} was the best so far', []),
        (b'config={"n": 0} [{"n": 0},{"n": 0}]', []),
        (b'{"inner": {"n": 0}, broken', []),
    ],
)
def test_results_that_share_a_line_are_read_and_quoted_ones_are_not(line, numbers):
    assert [found["n"] for found in objects_in([line])] == numbers


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_output_is_read_in_other_encodings(encoding, newline):
    lines = ['{"précision": 1}', "déjà fini", '{"précision": 2}']
    output = "".join(line + newline for line in lines).encode(encoding)
    assert list(objects_in([output])) == [{"précision": 1}, {"précision": 2}]
    assert visible_lines(output) == lines


def test_a_result_with_a_long_list_is_read():
    result = {"n": 1, "predictions": [0.123456789] * 200_000}
    assert list(objects_in([json.dumps(result).encode()])) == [result]
