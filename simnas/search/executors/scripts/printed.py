"""Splits all that a script prints into lines, and finds the results among them."""

import json
import locale
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from simnas.search.executors.scripts.text_lines import STDOUT, LineReader, TextLine

_LONGEST_LINE = 2**26  # In bytes. A longer line is no result, and is not held in memory.
_LINE_END = re.compile(rb"(\r\n|\r|\n)")
_INVISIBLE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\ufeff")  # Terminal codes and byte order marks.
_ASCII_IN_UTF_16 = re.compile(rb"(?:[ -~]\x00){3}")
# This is how C's printf, Python's f-strings, R and Julia spell a number that has diverged.
_NOT_FINITE = re.compile(r'(?<=":)\s*[-+]?(nan|inf|infinity)(?=\s*[,}])', re.IGNORECASE)

# A process may write its line and the line's end apart, so another's output can come in between.
# Then the two touch. An object that a text quotes has a space or punctuation beside it instead.
_ANY_OBJECT = re.compile(r'(?=\{\s*")')
_NEXT_OBJECT = re.compile(r'\s*(?=\{\s*")')
_TOUCHING_OBJECT = re.compile(r"""(?<![\s:=,(\[{"'])(?=\{\s*")""")
_AFTER_A_RESULT = re.compile(r"""\s*(\{|$)|[^\s,)\]}"']""")
_DECODER = json.JSONDecoder(strict=False)


class JsonLine(NamedTuple):
    """A JSON object that was printed as a line, even if other output ran into it."""

    text: str
    found: dict[str, Any]


Printed = JsonLine | TextLine


def results_in(chunks: Iterable[bytes], reader: LineReader) -> Iterator[Printed]:
    """Yield what may be results in the reader's stream. JSON on standard error is only text."""
    for line, is_redrawn in _lines(chunks):
        text = _text_of(line)
        if reader.stream == STDOUT and "{" in text:
            for found in _objects_on(_NOT_FINITE.sub("NaN", text), is_redrawn):
                yield JsonLine(text.strip(), found)
        if text_line := reader.read(text.replace("\b", "")):
            yield text_line


def _objects_on(text: str, is_redrawn: bool) -> Iterator[dict[str, Any]]:
    # A progress bar leaves its line open, so whatever is printed next stands behind it.
    later_object = _ANY_OBJECT if is_redrawn else _TOUCHING_OBJECT
    end = 0
    while start := _NEXT_OBJECT.match(text, end) or later_object.search(text, end):
        try:
            found, end = _DECODER.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            return
        if _AFTER_A_RESULT.match(text, end):
            yield found


def _text_of(line: bytes) -> str:
    """Return a line without what a terminal hides. Each program may have its own encoding."""
    return _INVISIBLE.sub("", _decoded(line))


def _decoded(line: bytes) -> str:
    encodings = ["utf-8", locale.getencoding()]
    if _ASCII_IN_UTF_16.search(line):
        # Windows programs write this. A line is left with the second byte of the last one's end.
        line, encodings = line.lstrip(b"\x00\xff\xfe"), ["utf-16-le", *encodings]
    for encoding in encodings:
        with suppress(UnicodeDecodeError):
            return line.decode(encoding)
    return line.decode("latin-1")  # It has a character for each byte, so nothing is lost.


def visible_lines(output: bytes) -> list[str]:
    """Return the lines that a terminal would be left with, without any control characters."""
    lines = []
    for line in output.split(b"\n"):
        drawings = (_text_of(drawing).expandtabs() for drawing in line.split(b"\r"))
        texts = ("".join(filter(str.isprintable, drawing)).rstrip() for drawing in drawings)
        lines += list(filter(None, texts))[-1:]
    return lines


def _lines(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Yield each line, and whether it began at a carriage return."""
    unfinished, is_redrawn = bytearray(), False
    for chunk in chunks:
        *ended, rest = _LINE_END.split(chunk)
        for line, ending in zip(ended[::2], ended[1::2], strict=True):
            if len(unfinished) <= _LONGEST_LINE:
                yield bytes(unfinished + line), is_redrawn
            unfinished, is_redrawn = bytearray(), ending == b"\r"
        if len(unfinished) <= _LONGEST_LINE:
            unfinished += rest
    if len(unfinished) <= _LONGEST_LINE:
        yield bytes(unfinished), is_redrawn
