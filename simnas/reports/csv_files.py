"""Writes the runs, the tables and the charts' numbers as CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Table
from simnas.support.arrays import Floats
from simnas.support.files import replacing

if TYPE_CHECKING:
    import pandas as pd

_RUN_COLUMNS = (
    *("algorithm", "settings", "seed", "queries", "seconds", "valid", "test", "kendall"),
    *("cpu_seconds", "architecture", "benchmark", "source"),
)


def write_runs(path: Path, outcomes: Sequence[Outcome]) -> None:
    _write_csv(path, _RUN_COLUMNS, (row for outcome in outcomes for row in _run_rows(outcome)))


def write_tables(out: Path, tables: Sequence[Table]) -> None:
    """Write one file for the tables of each name, with every column that any of them has."""
    for name in dict.fromkeys(table.name for table in tables if table.name):
        parts = [table for table in tables if table.name == name]
        columns = list(dict.fromkeys(column for part in parts for column in part.columns))
        rows = []
        for part in parts:
            for row in part.rows:
                by_column = dict(zip(part.columns, row, strict=True))
                rows.append([*(by_column.get(column, "") for column in columns), part.source])
        _write_csv(out / f"{name}.csv", [*columns, "Source"], rows)


def write_chart_data(path: Path, chart: Chart) -> None:
    if chart.diagram:
        difference = chart.diagram.critical_difference
        ranks = [
            (_as_text(label), *_numbers(np.array([rank, difference])), chart.notes[0])
            for label, rank in chart.diagram.ranks.items()
        ]
        _write_csv(path, ("method", "average_place", "critical_difference", "source"), ranks)
        return
    rows = []
    has_shares = any(series.shares is not None for panel in chart.panels for series in panel.series)
    for panel in chart.panels:
        title, source = _as_text(panel.title), _as_text(panel.source)
        for series in panel.series:
            label = _as_text(series.label)
            columns = [_numbers(column, decimals=5) for column in series.curve]
            if series.shares is not None:
                columns.append(_numbers(series.shares, decimals=5))
            rows += [(title, label, *point, source) for point in zip(*columns, strict=True)]
    shares = ["share_of_runs"] if has_shares else []
    _write_csv(path, ("panel", "series", "x", "y", "low", "high", *shares, "source"), rows)


def write_frame(path: Path, frame: "pd.DataFrame") -> None:
    """Write a DataFrame with its numbers in full, and without its index."""
    texts = {name: frame[name].map(_as_text) for name in frame.select_dtypes(exclude="number")}
    with replacing(path) as temporary:
        frame.assign(**texts).rename(columns=_as_text).to_csv(
            temporary, index=False, lineterminator="\n"
        )


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from taking a user's text for a formula. Other values stay as they are."""
    is_like_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_like_formula else value


def _run_rows(outcome: Outcome) -> Iterator[Sequence[object]]:
    benchmark, source = outcome.experiment.name, str(outcome.experiment.source)
    for item in outcome.configurations:
        finals, settings = outcome.finals(item), outcome.setups[item].description
        columns = (
            outcome.seeds,
            finals["queries"].astype(int).tolist(),
            *(_numbers(finals[name]) for name in ("seconds", "valid", "test", "kendall")),
            _numbers(finals["cpu_seconds"], decimals=6),
            outcome.final_cells(item),
        )
        for run in zip(*columns, strict=True):
            yield item.algorithm, settings, *run, benchmark, source


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(rows)


def _numbers(values: Floats, decimals: int | None = None) -> list[str]:
    """Write numbers with up to nine digits, and leave a missing one blank."""
    numbers = values.tolist()
    if decimals is not None:
        numbers = [round(number, decimals) for number in numbers]
    return ["" if isnan(number) else f"{number:.9g}" for number in numbers]
