"""A suite: the tables of one comparison and its options, from a TOML file or from the command."""

from pathlib import Path
from typing import Any

import msgspec

from simnas.support.decoding import read_text
from simnas.support.errors import InputError
from simnas.support.files import expanded


class SuiteTable(msgspec.Struct, forbid_unknown_fields=True):
    """One benchmark: a file with the arguments of `load_table`, or a built-in benchmark's name."""

    file: str | None = None
    bench: str | None = None
    minimize: str | list[str] | None = None
    maximize: str | list[str] | None = None
    limit: str | list[str] | None = None
    choices: list[str] | None = None
    step: str | None = None
    where: dict[str, Any] | None = None
    space: str | None = None
    dataset: str | None = None


class Suite(msgspec.Struct, forbid_unknown_fields=True):
    """Its fields have the names of the command's options."""

    tables: dict[str, SuiteTable]
    algorithms: list[str] | None = None
    set: dict[str, Any] = {}
    baseline: str | None = None
    queries: int | None = None
    seconds: float | None = None
    steps: int | str | None = None
    seeds: int | None = None
    first_seed: int | None = None
    noise_free: bool = False


def read_suite(path: Path, data: Path | None) -> Suite:
    """Read a suite. Its tables lie in the folder `data`, or else beside it, as its classes do."""
    try:
        suite = _suite_in(read_text(path))
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is no suite: {error}. docs/compare.md has the format") from None
    if not suite.tables:
        raise InputError(f"{path} has no table; add one under [tables.NAME]")
    for name, table in suite.tables.items():
        if not (table.file or table.bench):
            raise InputError(f"{path}: give the table {name} a file, or a built-in bench")
        if table.file:
            table.file = str((data or path.parent) / expanded(table.file))
    if suite.algorithms:
        suite.algorithms = [_beside(path, name) for name in suite.algorithms]
    suite.set = _flattened(suite.set)
    return suite


def _suite_in(text: str) -> Suite:
    """Decode a suite. Its tables are checked one by one, so that an error names its table."""
    entries = msgspec.toml.decode(text)
    tables = entries.get("tables")
    for name, table in tables.items() if isinstance(tables, dict) else ():
        try:
            msgspec.convert(table, SuiteTable)
        except msgspec.ValidationError as error:
            raise msgspec.ValidationError(f"in the table {name}: {error}") from None
    return msgspec.convert(entries, Suite)


def _beside(suite: Path, algorithm: str) -> str:
    file, _, name = algorithm.rpartition(":")
    return f"{suite.parent / expanded(file)}:{name}" if file.endswith(".py") else algorithm


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    """Undo TOML's reading of `re.population = 10` as a table within a table."""
    flat = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{name}": inner for name, inner in _flattened(value).items()})
        else:
            flat[key] = value
    return flat
