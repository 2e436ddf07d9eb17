"""Writes report.html: a command's figures, tables, settings and versions, in one file."""

import platform
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment

from simnas.reports.labels import provenance
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Table
from simnas.support.files import replacing
from simnas.version import VERSION

_TEMPLATE = Path(__file__).with_suffix(".html")


def write_report(out: Path, tables: Mapping[Outcome, list[Table]], charts: Sequence[Chart]) -> None:
    """Write the page into `out`, where the charts' PNG files must lie already."""
    sections = [
        {
            "source": outcome.experiment.source,
            "code": outcome.experiment.code,
            "provenance": provenance(outcome) if outcome.configurations else "",
            "tables": own_tables,
            "settings": _settings(outcome),
        }
        for outcome, own_tables in tables.items()
    ]
    figures = [
        (chart.title, b64encode((out / f"figure_{chart.name}.png").read_bytes()).decode())
        for chart in charts
    ]
    versions = [f"simnas {VERSION}", f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "matplotlib")]
    environment = Environment(autoescape=True, trim_blocks=True)
    template = environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
    with replacing(out / "report.html") as temporary:
        text = template.render(sections=sections, figures=figures, versions=", ".join(versions))
        temporary.write_text(text, encoding="utf-8")


def _settings(outcome: Outcome) -> dict[str, str]:
    """Spell out all settings of each algorithm that ran with the paper's, by its label."""
    described = {}
    for configuration in outcome.configurations:
        if configuration.is_default:
            setup = outcome.setups[configuration]
            pairs = (f"{name} = {value}" for name, value in setup.settings.items())
            described[setup.label] = ", ".join(pairs) or "none"
    return described
