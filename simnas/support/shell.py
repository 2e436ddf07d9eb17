"""Spelling a command so that a user can paste it into this system's shell."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from subprocess import list2cmdline

# cmd.exe acts on these characters, unless they are in double quotes or follow a caret.
_QUOTED_OR_SPECIAL = re.compile(r'"[^"]*"?|([&|<>^])')


def shell_line(words: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
    """Return a line for sh, or on Windows for cmd.exe, that runs a command with those variables."""
    assignments = [f"{name}={value}" for name, value in (variables or {}).items()]
    if sys.platform != "win32":
        return shlex.join(["env", *assignments, *words] if assignments else words)
    commands = [*(f"set {each}" for each in assignments), list2cmdline(words)]
    return "&& ".join(map(_escaped, commands))  # A space before it would join the value.


def _escaped(command: str) -> str:
    return _QUOTED_OR_SPECIAL.sub(lambda found: f"^{found[1]}" if found[1] else found[0], command)
