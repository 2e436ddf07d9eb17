"""Masking tokens, keys and passwords in the texts that simnas stores and that people send on.

A secret is known by its name: it is the value of an option or a variable that is named like one.
Once known, it is masked wherever it appears, since programs echo their secrets when they fail.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote, unquote

MASK = "***"

_WORD_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r"\w*(token|password|passwd|passphrase|secret|credential)|passwords|secrets|credentials"
    r"|(\w*(api|access|secret|private|auth|license|app|ssh))?key"
    r"|pass|pwd|pat|auth|authorization|cookie"
)
# A name that ends so describes a secret or a language model's token, as in --key-dim.
_HARMLESS_ENDING = re.compile(
    r"file|path|dir|sock|env|name|column|col|field|type|mode|format|pattern|error"
    r"|dim|size|len|length|count|limit|level|embedding|mixer|pooling|norm|dropout"
)
# After one of these words, a key or a token is no secret, as in --sort-key and --pad-token.
_HARMLESS_KIND = re.compile(
    r"sort|metric|monitor|label|text|image|input|output|target|group|cache|primary|public"
    r"|pad|eos|bos|unk|mask|cls|sep|stop|start|end|special|next|per|forward|backward|no"
)
_WORKING_FOLDERS = ("PWD", "OLDPWD")
_NO_SECRET = re.compile(
    r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?|nan|inf|true|false|yes|no|on|off|none|null"
    r"|\{[\w.-]+\}|\$\{*\w+\}*|\**",  # These are a placeholder, a variable's name and a mask.
    re.IGNORECASE,
)

_OPTION = re.compile(r"--?[A-Za-z][\w.-]*")
_SHORT_OR_LONG_OPTION = re.compile(r"-[A-Za-z]|--.*")
_ASSIGNMENT = re.compile(r"([-+]*[A-Za-z_][\w.-]*)=(.*)", re.DOTALL)
_NAME_BEFORE_A_VALUE = re.compile(
    r"""(?<![\w.-])(?:
        (?P<option>--?[A-Za-z][\w.-]*) (?:[ \t]+ | \\?["'],\s*)  # --token X and '--token', 'X'
        | (?P<name>-*[A-Za-z_][\w.-]*) (?:[ ]?=[ ]? | \\?["']\s*:\s*)  # token=X and "token": "X"
        # "Missing key: loss" is prose, so after such a word only a long text with a digit counts.
        | (?!(?i:key|token|pass):(?![ ]+(?=\S*\d)\S{12})) (?P<label>[A-Za-z_][\w.-]*) :[ ]+
    )""",
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""\\?(?P<quote>["']) (?P<quoted>[^\n]*?) \\?(?:(?P=quote)|$)
    | (?!--|-\w\b|lambda\b|\{) (?:(?:Bearer|Basic|Token)[ ])?
      (?P<bare>[^\s"'&,;()\[\]\\]++) (?![(\[])  # A call or an index is a traceback's code.
    """,
    re.VERBOSE | re.MULTILINE,
)
# These need no name: a URL's password, a bearer token, and the tokens of well-known services.
_UNNAMED_SECRETS = (
    re.compile(r"://[^\s/:@]*:([^\s/\"']+)@"),
    re.compile(r"://([\w-]{20,})@"),
    re.compile(r"\bBearer ([\w.~+/=-]{8,})"),
    re.compile(r"\b((?:hf_|gh[pousr]_)[A-Za-z0-9]{30,}|(?:sk-|glpat-|github_pat_)[\w-]{20,})"),
)

# A shorter secret is masked only as a whole word, and a very short one only behind its name.
_LONG, _SHORT = 8, 4


class Secrets:
    """The secrets of this process's variables and arguments, and any further ones.

    Args:
        command: The words of a further command that may have secrets.
        texts: Texts that may name secrets, which are then masked in other texts too.
    """

    def __init__(self, command: Sequence[str] = (), texts: Iterable[str] = ()) -> None:
        self._command, self._texts = command, texts

    def masked(self, text: str, cell: object = "") -> str:
        """Return a text without its secrets. The values of the cell's parameters always stay."""
        secrets = self._known | set(filter(_is_distinctive, _secrets_in(text)))
        for secret in sorted(secrets, key=len, reverse=True):
            if secret in text and not _is_parameter(secret, cell):
                text = _without(secret, text)
        return _without_marked(text, cell)

    def masked_value(self, name: str, value: str, cell: object = "") -> str:
        """Return the text of an option, a setting or a metric, which its name may mark secret."""
        if _is_secret(name, value) and not _is_parameter(value, cell):
            return MASK
        return self.masked(value, cell)

    def masked_command(self, command: Sequence[str], cell: object = "") -> list[str]:
        """Return a command's words without their secrets."""
        return [
            word.removesuffix(value) + self.masked_value(name, value, cell)
            for word, (name, value) in zip(command, _named_values(command), strict=True)
        ]

    @cached_property
    def _known(self) -> set[str]:
        """Each secret, in each spelling in which a message may quote it."""
        named = [*os.environ.items(), *_named_values(sys.argv), *_named_values(self._command)]
        found = (secret for text in self._texts for secret in _secrets_in(text))
        return _secrets_among(tuple(dict.fromkeys(named))) | _spellings(
            filter(_is_distinctive, found)
        )


def masked_line(line: str) -> str:
    """Return a command line, as a shell takes it, without its secrets."""
    try:
        words = shlex.split(line)
    except ValueError:  # A quote is left open.
        return Secrets().masked(line)
    masked = Secrets(words).masked_command(words)
    return line if masked == words else shlex.join(masked)


def masked_setting(name: str, value: Any) -> Any:
    """Return a setting as it may be stored and shown, which is the same in any environment."""
    if not isinstance(value, str):
        return value
    return MASK if _is_secret(name, value) else _without_marked(value)


@lru_cache(maxsize=4)  # A text among the metrics asks for the same ones at every step.
def _secrets_among(named: tuple[tuple[str, str], ...]) -> set[str]:
    secrets = [value for name, value in named if _is_secret(name, value)]
    return _spellings(secrets + [secret for _, value in named for secret in _secrets_in(value)])


def _secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans_of_secrets(text)]


def _is_secret(name: str, value: str) -> bool:
    return _is_secret_name(name) and not _NO_SECRET.fullmatch(value.strip())


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    words = [word.lower() for word in _WORD_OF_A_NAME.findall(name)]
    if not words or name in _WORKING_FOLDERS or _HARMLESS_ENDING.fullmatch(words[-1]):
        return False
    return words[-2:] == ["api", "keys"] or any(
        _SECRET_WORD.fullmatch(word)
        and not (word in ("key", "token", "pass") and _HARMLESS_KIND.fullmatch(previous))
        for previous, word in zip(["", *words], words, strict=False)
    )


def _is_distinctive(secret: str) -> bool:
    """Say whether a value from a free text is unlike the words and names of a traceback's code."""
    return len(secret) >= _LONG and not re.fullmatch(r"[a-z_.]{,19}", secret)


def _is_parameter(value: str, cell: object) -> bool:
    # A cell's text is like `rate=0.1 'name=two words'`.
    return f"={value} " in f"{cell} ".replace("'", "")


def _named_values(command: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the value with which each word ends, and its name, which may be empty."""
    for previous, word in zip(["", *command], command, strict=False):
        is_awaited = _OPTION.fullmatch(previous) and _is_secret_name(previous)
        if is_awaited and not _SHORT_OR_LONG_OPTION.fullmatch(word):
            yield previous, word
        elif assignment := _ASSIGNMENT.fullmatch(word):
            yield assignment[1], assignment[2]
        else:
            yield "", word


def _spans_of_secrets(text: str) -> list[tuple[int, int]]:
    """Return the places of the secrets that a text itself marks as such, from the left."""
    spans = [
        found.span(1)
        for pattern in _UNNAMED_SECRETS
        for found in pattern.finditer(text)
        if found[1] != MASK
    ]
    for named in _NAME_BEFORE_A_VALUE.finditer(text):
        name = named["option"] or named["name"] or named["label"]
        if _is_secret_name(name) and (value := _VALUE.match(text, named.end())):
            group = "bare" if value["bare"] else "quoted"
            if _is_secret(name, value[group]) and not value[group].startswith("--"):
                spans.append(value.span(group))
    apart: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if apart and start < apart[-1][1]:
            start, earlier_end = apart.pop()
            end = max(end, earlier_end)
        apart.append((start, end))
    return apart


def _spellings(secrets: Iterable[str]) -> set[str]:
    """Return the secrets as they are, as Python, JSON and URLs escape them, and line by line."""
    forms: set[str] = set()
    for secret in secrets:
        forms |= {secret, repr(secret)[1:-1], json.dumps(secret)[1:-1]}
        forms |= {quote(secret, safe="", errors="replace"), unquote(secret)}
        forms |= {line.strip() for line in secret.splitlines() if len(line.strip()) >= _LONG}
    return {form for form in forms if len(form) >= _SHORT and not _NO_SECRET.fullmatch(form)}


def _without_marked(text: str, cell: object = "") -> str:
    for start, end in reversed(_spans_of_secrets(text)):
        if not _is_parameter(text[start:end], cell):
            text = text[:start] + MASK + text[end:]
    return text


def _without(secret: str, text: str) -> str:
    if len(secret) >= _LONG:
        return text.replace(secret, MASK)
    return re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, text)
