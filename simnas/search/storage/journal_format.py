"""Reading the events in a journal's bytes. Each line is one JSON object."""

from codecs import BOM_UTF8
from pathlib import Path

import msgspec

from simnas.search.state.events import Event, Header, StoredEvent
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError

_START_OF_HEADER = b'{"event":"simnas journal"'
_decode = msgspec.json.Decoder(StoredEvent).decode


class _Versioned(msgspec.Struct):
    """The one field that the header of every version has."""

    version: int


def parse(content: bytes, path: Path, is_continued: bool = False) -> tuple[list[Event], int]:
    """Return a file's events, from its header on, and the offset at which the last whole one ends.

    A crash can cut the last line short, and then it is left out. Any other damage is refused.
    Blank lines and byte order marks, which an editor may add, are skipped. If the content
    `is_continued` from an earlier reading, it has no header.
    """
    events: list[Event] = []
    end = 0
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        if text := line.removeprefix(BOM_UTF8).strip():
            is_header = not (events or is_continued)
            try:
                events.append(_decode_header(text, path) if is_header else _decode(text))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                is_cut_short = end + len(line) == len(content) and not line.endswith(b"\n")
                if is_cut_short and (not is_header or _could_begin_a_header(text)):
                    break
                if is_header:
                    raise _not_a_journal(path) from None
                line_name = "a new line" if is_continued else f"line {number}"
                raise InputError(
                    f"{line_name} of {path} is damaged ({error}); mend or delete it"
                ) from None
        end += len(line)
    return events, end


def _decode_header(text: bytes, path: Path) -> Header:
    # The version is checked first, since a later release's header may have other fields.
    JOURNAL.check(msgspec.json.decode(text, type=_Versioned).version, path)
    header = _decode(text)
    if not isinstance(header, Header):
        raise _not_a_journal(path)
    return header


def _could_begin_a_header(text: bytes) -> bool:
    return text.startswith(_START_OF_HEADER) or _START_OF_HEADER.startswith(text)


def _not_a_journal(path: Path) -> InputError:
    return InputError(f"{path} is not a simnas journal; choose another file")
