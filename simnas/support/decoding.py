"""Turns the bytes of a user's file into text. Every reader of such files goes through here."""

import re
from math import inf
from pathlib import Path

import charset_normalizer

from simnas.support.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Windows-1252 makes these of UTF-8's accents, quotes and byte-order mark.
_GARBLED_UTF_8 = re.compile("[ÂÃ][\xa0-\xbf]|â€|ï»¿")


def read_text(path: Path) -> str:
    """Return the text of a user's file. An error names the file."""
    try:
        return decode_text(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def decode_text(content: bytes) -> str:
    """Return a whole file's text: as its byte-order mark says, else UTF-8, else Windows-1252.

    An error does not name the file, so that the caller can name it once for all layers.
    """
    # An encoding counts only if it decodes every byte. These options turn off the library's
    # scoring of samples, which takes about one in thirty small UTF-8 tables for Windows-1252.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)).partition("\n")[0]:
        raise InputError(
            "it is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark; save it as "
            'UTF-8 ("CSV UTF-8" in a spreadsheet)'
        )
    if match.encoding == "cp1252" and _GARBLED_UTF_8.search(text):
        raise InputError("only a part of it is in the encoding UTF-8; save all of it as UTF-8")
    return text
