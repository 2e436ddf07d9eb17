"""The first step for every table: from a file or a DataFrame to a sheet of texts."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import numpy as np

from simnas.support.errors import InputError
from simnas.support.files import expanded
from simnas.tables.delimited import MAX_ROWS, read_sheet
from simnas.tables.header import Wanted
from simnas.tables.sheet import Column, Sheet


@contextmanager
def reading(data: Any, wanted: Wanted | None = None, label: str = "") -> Iterator[Sheet]:
    """Give the block a table's sheet, and put the table's name before any refusal in the block.

    Of a file, only the `wanted` columns are read if those are given. `label` replaces the name.
    """
    is_file = isinstance(data, str | PathLike)
    try:
        yield _sheet_of_file(data, wanted) if is_file else _sheet_of_frame(data)
    except InputError as error:
        raise InputError(f"{label or (data if is_file else 'the DataFrame')}: {error}") from None


def _sheet_of_file(path: str | PathLike[str], wanted: Wanted | None) -> Sheet:
    try:
        return read_sheet(expanded(path), wanted)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}. Check the path") from None


def _sheet_of_frame(frame: Any) -> Sheet:
    """Return a DataFrame as the texts of its CSV file, in which the first row is on line 2.

    An index counts as columns if it has names.
    """
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"got a {type(frame).__name__}; give a DataFrame or a file's path")
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    if not 0 < len(frame) <= MAX_ROWS:
        raise InputError(f"a table has 1 to {MAX_ROWS:,} rows, and this one has {len(frame):,}")
    columns, lines = {}, np.arange(len(frame)) + 2
    for label, series in frame.items():
        name = str(label).strip()
        if name in columns:
            raise InputError(f"two columns are named {name!r}; rename one")
        if series.dtype == object:  # Lists cannot be hashed, and True would be taken for 1.
            series = series.map(str, na_action="ignore")
        codes, values = series.factorize()
        # NumPy spells a 32-bit float as briefly as it was given.
        listed = np.asarray(values) if series.dtype == np.float32 else values.tolist()
        texts = [str(value).strip() for value in listed] + [""] * int(codes.min() < 0)
        columns[name] = Column(name, texts, codes.astype(np.int64) % len(texts), lines)
    return Sheet(columns, ",", [])
