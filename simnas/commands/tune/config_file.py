"""The file of `--config`, of which each trial gets a copy with its cell's values."""

import json
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from itertools import permutations
from pathlib import Path
from typing import Any

from simnas.commands.tune.config_formats import FORMATS, Keys
from simnas.commands.tune.named_files import MOST_BYTES
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.support.decoding import read_text
from simnas.support.errors import InputError
from simnas.support.files import replacing


class ConfigFile:
    """A script's configuration, in which a parameter's dotted name leads to its entry."""

    def __init__(self, path: Path, parameters: Mapping[str, Parameter]) -> None:
        self.path = path
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"--config {path} must end in one of {', '.join(FORMATS)}")
        if path.is_file() and path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over 1 MiB; keep data in a file that it names")
        self._format, self._text = FORMATS[path.suffix.lower()], read_text(path)
        try:
            self._entries = dict(_entries_of(self._format.parse(self._text)))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not {self._format.name}: {error}. Mend it") from None
        if not self._entries:
            raise InputError(f"{path} has no entries; give --config the file that the script reads")
        self.keys_of: dict[str, Keys] = {}
        """The parameters that the file has, each with the way to its entry."""
        for keys in self._entries:
            if (name := _dotted(keys)) in parameters:
                self._take(name, keys, parameters[name])
        for (outer, start), (inner, keys) in permutations(self.keys_of.items(), 2):
            if keys[: len(start)] == start:
                raise InputError(f"{inner} lies within {outer} in {path}; tune only one of them")

    @property
    def settings(self) -> list[str]:
        """Its texts as `name=value`, by which the secrets among them are known."""
        entries = self._entries.items()
        return [f"{keys[-1]}={value}" for keys, value in entries if isinstance(value, str)]

    def require(self, names: Collection[str]) -> None:
        """Refuse a name that the file lacks, since the script would ignore a new entry."""
        for name in names:
            if name not in self.keys_of:
                known = list(map(_dotted, self._entries))
                close = [each for each in known if each.endswith(f".{name}")]
                close += get_close_matches(name, known, n=1)
                hint = f" Did you mean {close[0]!r}?" if close else ""
                raise InputError(
                    f"{self.path} has no entry {name!r}.{hint} Rename the parameter, add the "
                    f"entry to that file, or put {{{name}}} in the command"
                )

    def copy_in(self, folder: Path) -> Path:
        return folder / self.path.name

    def write(self, cell: Mapping[str, Any], folder: Path) -> None:
        """Write a trial's copy. An inactive parameter keeps the value that the file has."""
        # A cell of a built-in space becomes its text.
        plain = json.loads(json.dumps(dict(cell), default=str))
        values = {keys: plain[name] for name, keys in self.keys_of.items() if name in plain}
        with replacing(self.copy_in(folder)) as temporary:
            temporary.touch(mode=0o600)  # It has the secrets of the original.
            temporary.write_bytes(self._format.edit(self._text, values).encode())

    def _take(self, name: str, keys: Keys, parameter: Parameter) -> None:
        if name in self.keys_of:
            raise InputError(f"{name} stands for two entries of {self.path}; rename one of them")
        options = parameter.options if isinstance(parameter, Choice) else ()
        entry = self._entries[keys]
        if entry and isinstance(entry, dict) and not any(isinstance(o, Mapping) for o in options):
            raise InputError(
                f"{name} is a whole table in {self.path}; name one of its entries, like "
                f'"{name}.{next(iter(entry))}"'
            )
        self.keys_of[name] = keys


def _entries_of(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yield every entry at any depth, also those that are tables or lists."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*keys, key), child
            yield from _entries_of(child, (*keys, key))


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
