"""What the trials in one folder must share, for their results to be comparable."""

import json
import shlex
from dataclasses import dataclass
from hashlib import scrypt
from pathlib import Path
from secrets import token_hex

from simnas.commands.tune.named_files import is_interpreter
from simnas.support.compatibility import SCRIPT_CONDITIONS
from simnas.support.documents import load, save
from simnas.support.errors import InputError
from simnas.support.masking import Secrets


@dataclass(frozen=True)
class Conditions:
    """The script's command, with its placeholders, and what is read from its output.

    The space is not among them, since the journal sets aside the cells that a space has lost.
    Nor are the limits, since they only judge the results. The journal knows the script's files.
    """

    command: list[str]
    objectives: dict[str, str]
    steps: int | None


@dataclass(frozen=True)
class StoredConditions(Conditions):
    """Conditions as their file holds them: the command is masked, and is compared by its hash."""

    salt: str
    command_hash: str

    @classmethod
    def of(cls, conditions: Conditions) -> "StoredConditions":
        command, salt = conditions.command, token_hex(16)
        masked = Secrets(command).masked_command(command)
        return cls(masked, conditions.objectives, conditions.steps, salt, _hash(command, salt))

    def has_command(self, command: list[str]) -> bool:
        return _hash(command, self.salt) == self.command_hash


class ConditionsFile:
    """The conditions that a folder holds, beside those that a command brings."""

    def __init__(self, folder: Path, ours: Conditions) -> None:
        self._folder, self._path, self._ours = folder, folder / "conditions.json", ours
        self.stored: StoredConditions | None = None
        if self._path.exists():
            migrations = {1: (Conditions, StoredConditions.of)}
            self.stored = load(self._path, SCRIPT_CONDITIONS, StoredConditions, migrations)

    def check_objectives(self) -> None:
        """Refuse other objectives, which a journal can never take. Their order counts too."""
        if self.stored and [*self.stored.objectives.items()] != [*self._ours.objectives.items()]:
            flags = [f"--{way} {metric}" for metric, way in self.stored.objectives.items()]
            raise InputError(
                f"{self._folder} holds a search with {' '.join(flags)}. Give that again, or "
                "another --out; or delete the folder to start afresh"
            )

    def check_script(self) -> None:
        """Refuse another command, or another length of a training."""
        if self.stored is None:
            theirs = "an unknown command"
        elif not self.stored.has_command(self._ours.command):
            theirs = f"the command {shlex.join(self.stored.command)}"
            if StoredConditions.of(self._ours).command == self.stored.command:
                theirs += ", which had another secret"
        elif self.stored.steps != self._ours.steps:
            theirs = f"--steps {self.stored.steps}" if self.stored.steps else "no --steps"
        else:
            return
        raise InputError(
            f"{self._folder} holds a search with {theirs}. Give that again, or another --out; "
            "or add --accept-changes if the results stay comparable"
        )

    def save(self) -> None:
        save(self._path, SCRIPT_CONDITIONS, StoredConditions.of(self._ours))


def _hash(command: list[str], salt: str) -> str:
    """Hash a command as one hashes a password, since all of it but its secrets is known."""
    words = json.dumps(_comparable(command)).encode()
    return scrypt(words, salt=salt.encode(), n=2**14, r=8, p=1, dklen=32).hex()


def _comparable(command: list[str]) -> list[str]:
    """Return the command without the path of its Python, which differs between hosts."""
    program, *arguments = command
    return ["python" if is_interpreter(program) else program, *arguments]
