"""The conditions of `simnas tune`. The journal knows the script's files and `--steps` too."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import scrypt
from pathlib import Path
from secrets import token_hex

from simnas.commands.folder_conditions import Conditions, FolderConditions
from simnas.commands.tune.named_files import is_interpreter
from simnas.search.executors.scripts.expected import Expected
from simnas.support.errors import InputError
from simnas.support.masking import Secrets

_ACCEPT = "add --accept-changes if the results stay comparable"


@dataclass
class _Version1:
    command: list[str]
    objectives: dict[str, str]
    steps: int | None


class TuneConditions:
    """The script's command, with its placeholders, and what is read from its output."""

    def __init__(
        self, folder: Path, command: list[str], objectives: Mapping[str, str], expected: Expected
    ) -> None:
        self._folder = folder
        self._file = FolderConditions(
            folder, {1: (_Version1, lambda old: _conditions(**vars(old)))}
        )
        self._ours = _conditions(command, objectives, expected.steps, self._file.stored.get("salt"))
        self._ours |= _reading_conditions(expected)
        self.are_stored = bool(self._file.stored)

    def check_objectives(self) -> None:
        """Refuse other objectives, which a journal can never take. Their order counts too."""
        ours = {"objectives": self._ours["objectives"]}
        self._file.check(ours, self._file.stored, "delete the folder to start afresh")

    def check_script(self) -> None:
        """Refuse another command, length of a training, or way to read the output."""
        if not self.are_stored:
            raise InputError(
                f"{self._folder} holds a search with an unknown command. Give another --out, or "
                f"{_ACCEPT}"
            )
        stored = self._file.stored
        # The hash alone decides, since what is masked depends on the environment.
        theirs = f"the command {stored.get('command')}"
        if stored.get("command") == self._ours["command"]:
            theirs += ", which had another secret"
        wording = {
            "hash": theirs,
            "steps": stored.get("steps"),
            "step": stored.get("step") or "no --step",
            "patterns": stored.get("patterns") or "no --pattern",
        }
        self._file.check({name: self._ours[name] for name in wording}, wording, _ACCEPT)

    def save(self) -> None:
        self._file.save(self._ours)


def _reading_conditions(expected: Expected) -> Conditions:
    """An option that is not given is None, as it is in the folders that were made without it."""
    patterns = [f"{name}={each.pattern}" for name, each in sorted(expected.patterns.items())]
    return {
        "step": expected.step_name and f"--step {shlex.quote(expected.step_name)}",
        "patterns": " ".join(f"--pattern {shlex.quote(each)}" for each in patterns) or None,
    }


def _conditions(
    command: list[str], objectives: Mapping[str, str], steps: int | None, salt: str | None = None
) -> Conditions:
    program, *arguments = command
    # The path of a Python differs between hosts.
    command = ["python" if is_interpreter(program) else program, *arguments]
    salt = salt or token_hex(16)
    # A command is hashed as a password is, since all of it but its secrets is known.
    hashed = scrypt(json.dumps(command).encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=32)
    return {
        "objectives": " ".join(f"--{way} {metric}" for metric, way in objectives.items()),
        "command": shlex.join(Secrets(command).masked_command(command)),
        "hash": hashed.hex(),
        "salt": salt,
        "steps": f"--steps {steps}" if steps else "no --steps",
    }
