"""Finds the asked-for names in lines of free text: `loss: 0.3`, `loss=0.3` and printed dicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from simnas.search.executors.scripts.expected import Expected
from simnas.search.executors.scripts.text_numbers import Unclear, number_at, value_of

STDOUT, STDERR, BAR = "stdout", "stderr", "bar"
"""The sources of a number. A progress bar is one of its own, on whichever stream it is drawn."""

_LONGEST_TEXT = 2**16
_START_OF_A_NAME = r"(?<![\w./\\@+$-])"
# A word right before a name is part of it, unless it is the value of another, as in `norm=batch`.
_WORD_BEFORE = re.compile(r"(?<![\w.+/=-])([^\W\d][\w'./-]*(?<![./-])) $")
_NO_PART_OF_A_NAME = re.compile(
    r"DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL|(?i:final|and|nan|inf)|__main__|root"
)
_NO_COUNTER_AFTER = re.compile(r"\b(best|last|max|min|total|per|every|of|from) $", re.IGNORECASE)
# This follows a counter's name. It leaves out a bar's percentage and a checkpoint's name.
_COUNT = r"(?:\s*[:=]\s*|\s+|(?=\[))[\[#]?\s*(\d+(?:,\d{3})*(?:\.\d+)?)(?![\w%]|[-.,]\d|-\w+=)"
_BOOSTING_ROUND = re.compile(r"\[(\d+)\]\t")
_END_OF_A_BAR = re.compile(r"\[\d+:\d\d[^\[\]]*(?:/s|s/\w+)\b[^\[\]]*\]")
_KEY_OR_BRACE = re.compile(r"""(?P<quote>["'])(?P<key>[^"']*)(?P=quote)\s*:|[{}]""")
# What follows one of these only repeats a command or its settings.
_ECHO = re.compile(
    r"""^(?:\$|\++)[ ] | \bpython[\d.]*[ ]+(?:-\w|\S+\.py\b) | (?:Namespace|Arguments|Config)\(
    | (?<![\w./-]) (?i:config|configuration|cfg|args|argv|arguments|settings|options|flags|command
                     |overrides|hparams|hyper-?parameters|params|parameters)
      (?:\s*[:=](?!\s*[\d.])|\s*\{)""",
    re.VERBOSE,
)
_WARNING = re.compile(r":\d+: \w*Warning: ")
_SPLIT = r"train|val|eval|test|dev"
_LABEL = re.compile(
    rf"(?<![\w./-])(?:({_SPLIT})(?:ing|id|idation|idating|uation|uating)?|(best))(?![\w/-]|\.\w)",
    re.IGNORECASE,
)
_NAME_WITH_A_SPLIT = re.compile(rf"(?<![a-z])({_SPLIT})", re.IGNORECASE)


class Mention(NamedTuple):
    """A metric's number in a line."""

    name: str
    value: float | None
    source: str
    label: str = ""
    """A word before it that says what was measured, such as "train", "val" or "best"."""
    is_percent: bool = False
    doubt: str = ""
    """Why it could not be read, if so."""


class TextLine(NamedTuple):
    """A line that has an asked-for metric or a counter of steps."""

    text: str
    stream: str
    mentions: list[Mention]
    counts: dict[str, float]


class LineReader:
    """Reads the lines of one stream in order, since a dict or a list may go on over several."""

    def __init__(
        self, expected: Expected, stream: str, cell: Mapping[str, Any], command: Sequence[str]
    ) -> None:
        self.stream, self._cell, self._patterns = stream, cell, expected.patterns
        self._counters, self._metrics = expected.text_counters, expected.text_metrics
        self._assignments = [word for word in command if "=" in word]
        self._heading = ""  # This is the line under which indented ones stand.
        self._follows_warning = False
        self._open_keys: list[str] = []  # Each dict that is still open has its latest key here.

    def read(self, text: str) -> TextLine | None:
        if len(text) > _LONGEST_TEXT or not text.strip():
            return None
        bar = _END_OF_A_BAR.search(text)
        is_indented = text[0].isspace() and not bar
        # Python quotes a line of code below each warning.
        is_code = self._follows_warning and is_indented
        self._follows_warning = bool(_WARNING.search(text))
        if not is_indented:
            self._heading, self._open_keys = "", []
        entries = list(self._entries(text))
        mentions = [
            mention
            for name in self._metrics
            for mention in self._mentions(name, text, entries, bar.end() if bar else 0)
        ]
        counts = dict(self._counts(text, entries))
        if not is_indented and (self._open_keys or text.rstrip().endswith((":", "("))):
            self._heading = text
        if is_code or not (mentions or counts):
            return None
        return TextLine(text.strip(), self.stream, mentions, counts)

    def _entries(self, text: str) -> Iterator[tuple[str, re.Match[str]]]:
        """Yield each key of a printed dict. That of a nested one is named like `val.loss`."""
        for token in _KEY_OR_BRACE.finditer(text):
            if token[0] == "{":
                self._open_keys.append("")
            elif token[0] == "}":
                del self._open_keys[-1:]
            elif self._open_keys:
                self._open_keys[-1] = token["key"]
                yield ".".join(filter(None, self._open_keys)), token

    def _mentions(
        self, name: str, text: str, entries: list[tuple[str, re.Match[str]]], end_of_bar: int
    ) -> Iterator[Mention]:
        if pattern := self._patterns.get(name):
            for found in pattern.finditer(text):
                source = BAR if found.start() < end_of_bar else self.stream
                if found[1] is not None:
                    yield _mention(name, number_at(found[1], 0), source)
            return
        keys = [token for key, token in entries if key == name]
        for found in [*keys, *_whole_names(name, text)]:
            number = number_at(text, found.end())
            before = f"{self._heading} {text[: found.start()]}".lstrip()
            if not number or _ECHO.search(before):
                continue
            source = BAR if found.start() < end_of_bar else self.stream
            mention = _mention(name, number, source)
            is_argument = text[found.start() : number.end()] in self._assignments
            if not is_argument and not (name in self._cell and self._cell[name] == mention.value):
                yield mention._replace(label=_label(name, before))

    def _counts(
        self, text: str, entries: list[tuple[str, re.Match[str]]]
    ) -> Iterator[tuple[str, float]]:
        for name in self._counters:
            if pattern := self._patterns.get(name):
                spellings = [found[1] or "" for found in pattern.finditer(text)]
            else:
                spellings = [text[token.end() :] for key, token in entries if key == name]
                spellings += _counts_in(name, text)
            if spellings and (number := number_at(spellings[0], 0)):
                with suppress(ValueError):
                    yield name, float(number["digits"].replace(",", ""))


def _whole_names(name: str, text: str) -> Iterator[re.Match[str]]:
    """Yield each `name:` and `name=` that is not the end of a longer name, like `val loss`."""
    if name not in text:
        return
    for found in re.finditer(rf"{_START_OF_A_NAME}{re.escape(name)}\s*[:=]", text):
        before = text[: found.start()][-200:]
        word = _WORD_BEFORE.search(before)
        if not word or _NO_PART_OF_A_NAME.fullmatch(word[1]):
            yield found


def _counts_in(name: str, text: str) -> list[str]:
    """Return the numbers in `epoch=3`, `Epoch 3/10` or `Epoch [3/10]`, or else XGBoost's `[3]`."""
    counts = re.finditer(f"{_START_OF_A_NAME}{re.escape(name)}{_COUNT}", text, re.IGNORECASE)
    named = [found[1] for found in counts if not _NO_COUNTER_AFTER.search(text[: found.start()])]
    return named or _BOOSTING_ROUND.findall(text)


def _mention(name: str, number: re.Match[str] | None, source: str) -> Mention:
    if number is None:
        return Mention(name, None, source, doubt="the group of its --pattern holds no number")
    try:
        return Mention(name, value_of(number), source, is_percent=bool(number["percent"]))
    except Unclear as error:
        return Mention(name, None, source, doubt=str(error))


def _label(name: str, before: str) -> str:
    """Return the last word that says what was measured. A name like `val_loss` says its split."""
    has_split = _NAME_WITH_A_SPLIT.search(name)
    labels = [best or split for split, best in _LABEL.findall(before) if best or not has_split]
    return labels[-1].lower() if labels else ""
