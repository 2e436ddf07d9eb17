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
        self, folder: Path, command: list[str], objectives: Mapping[str, str], steps: int | None
    ) -> None:
        self._folder = folder
        self._file = FolderConditions(
            folder, {1: (_Version1, lambda old: _conditions(**vars(old)))}
        )
        self._ours = _conditions(command, objectives, steps, self._file.stored.get("salt"))
        self.are_stored = bool(self._file.stored)

    def check_objectives(self) -> None:
        """Refuse other objectives, which a journal can never take. Their order counts too."""
        ours = {"objectives": self._ours["objectives"]}
        self._file.check(ours, self._file.stored, "delete the folder to start afresh")

    def check_script(self) -> None:
        """Refuse another command, or another length of a training."""
        if not self.are_stored:
            raise InputError(
                f"{self._folder} holds a search with an unknown command. Give another --out, or "
                f"{_ACCEPT}"
            )
        # The hash alone decides, since what is masked depends on the environment.
        theirs = f"the command {self._file.stored.get('command')}"
        if self._file.stored.get("command") == self._ours["command"]:
            theirs += ", which had another secret"
        ours = {name: self._ours[name] for name in ("hash", "steps")}
        self._file.check(ours, {"hash": theirs, "steps": self._file.stored.get("steps")}, _ACCEPT)

    def save(self) -> None:
        self._file.save(self._ours)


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
