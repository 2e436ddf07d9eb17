"""Writes a comparison's report.html: who leads, and the figures, tables, settings and versions."""

import platform
from dataclasses import dataclass
from heapq import nlargest
from importlib.metadata import version
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from simnas.reports.headline import Headline
from simnas.reports.labels import benchmark_heading, encoders_used, provenance
from simnas.reports.outcomes import Outcome
from simnas.reports.pages import write_page
from simnas.reports.parts import Chart, Table

_BEST_CELLS = 5


@dataclass(frozen=True)
class Report:
    headlines: list[Headline]
    overall: Table | None
    """The table over all benchmarks, if there is one."""
    charts: list[Chart]
    tables: dict[Outcome, list[Table]]
    command: str


@dataclass
class _FoundCell:
    text: str
    value: float
    rank: int | None
    runs: int = 1


def write_report(out: Path, report: Report) -> None:
    """Write the page into `out`, where the charts' PNG files must lie already."""
    figures = {
        chart.name: {
            "name": chart.name,
            "title": chart.title,
            "caption": chart.caption,
            "png": (out / f"figure_{chart.name}.png").read_bytes(),
            "attributes": {} if len(chart.panels) == 1 else {"class": "wide"},
        }
        for chart in report.charts
    }
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "matplotlib")]
    content = {
        "report": report,
        "openings": [(item.sentences, figures.pop(item.chart)) for item in report.headlines],
        "figures": list(figures.values()),
        "sections": [_section(outcome, tables) for outcome, tables in report.tables.items()],
        "versions": ", ".join(versions),
    }
    write_page(out / "report.html", "comparison.html", content)


def _section(outcome: Outcome, tables: list[Table]) -> dict[str, Any]:
    return {
        "heading": benchmark_heading(outcome),
        "source": outcome.experiment.source,
        "code": outcome.experiment.code,
        "provenance": provenance(outcome) if outcome.configurations else "",
        "encoders": [Path(encoder).name for encoder in encoders_used(outcome)],
        # The grid's table answers a side question, so it comes last.
        "tables": sorted(tables, key=lambda table: table.name == "table_4"),
        "best_cells": _best_cells(outcome),
        "settings": _settings(outcome),
    }


def _best_cells(outcome: Outcome) -> list[_FoundCell]:
    """List the best cells that runs ended with, by their mean, and how many runs found each."""
    if outcome.has_front:  # The best in one objective alone would mislead.
        return []
    cells: dict[str, _FoundCell] = {}
    for item in outcome.configurations:
        finals, texts = outcome.finals(item), outcome.final_cells(item)
        # Runs of release 0.1.0 hold only the value that they saw.
        values = np.where(np.isnan(finals["mean"]), finals["valid"], finals["mean"])
        for text, value, rank in zip(texts, values.tolist(), finals["rank"].tolist(), strict=True):
            if text in cells:
                cells[text].runs += 1
            elif not isnan(value):
                cells[text] = _FoundCell(text, value, None if isnan(rank) else int(rank))
    sign = outcome.experiment.source.sign
    return nlargest(_BEST_CELLS, cells.values(), key=lambda cell: sign * cell.value)


def _settings(outcome: Outcome) -> dict[str, str]:
    """Spell out all settings of each method, by its label. A study's variants are left out."""
    described = {}
    for item in outcome.configurations:
        if item.is_default or item.scale_free or item.followed:
            setup = outcome.setups[item]
            pairs = (f"{name} = {value}" for name, value in setup.settings.items())
            described[setup.full_label] = ", ".join(pairs) or "none"
    return described
