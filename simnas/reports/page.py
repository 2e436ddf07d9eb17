"""report.html: a command's figures, tables, settings and versions, in one file."""

import platform
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment

from simnas.algorithms.catalogue import for_budget, method
from simnas.experiments.store import Plan
from simnas.reports.labels import provenance
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart
from simnas.reports.summaries import Table
from simnas.support.files import replacing
from simnas.version import VERSION

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>simnas report</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums }
th, td { padding: 0.25rem 0.8rem; text-align: left; border-bottom: 1px solid #e4e4e4 }
td + td { white-space: nowrap }
.note { color: #555; font-size: 0.85rem }
.warning { background: #fff4d6; border-left: 4px solid #e69f00; padding: 0.5rem 1rem }
img { display: block; max-width: 100%; max-height: 30rem; margin: 1.5rem 0 }
dt { font-weight: 600 }
</style>
<h1>simnas report</h1>
{% for section in sections %}
<h2>{{ section.source }}</h2>
<p>{{ section.provenance }}</p>
{% if section.source.builtin %}
<p class="warning">These scores are simulated, and are not the benchmark's.
For real ones, run with <code>--download</code> or <code>--data PATH</code>.</p>
{% endif %}
{% if section.source.warning %}
<p class="warning">Warning: {{ section.source.warning }}.</p>
{% endif %}
{% for table in section.tables %}
<h3>{{ table.title }}</h3>
<div class="scroll"><table>
<tr>{% for column in table.columns %}<th scope="col">{{ column }}</th>{% endfor %}</tr>
{% for row in table.rows %}<tr>{% for text in row %}<td>{{ text }}</td>{% endfor %}</tr>
{% endfor %}</table></div>
{% if table.note %}<p class="note">{{ table.note }}</p>{% endif %}
{% endfor %}
{% if section.settings %}
<details><summary>Settings</summary><dl>
{% for name, text in section.settings.items() %}<dt>{{ name }}</dt><dd>{{ text }}</dd>{% endfor %}
</dl></details>
{% endif %}
<p class="note">Data digest {{ section.source.digest[:16] }}, code digest {{ section.code }}.</p>
{% endfor %}
{% if figures %}<h2>Figures</h2>{% endif %}
{% for title, data in figures %}<img alt="{{ title }}" src="data:image/png;base64,{{ data }}">
{% endfor %}
<h2>Versions</h2>
<p>{{ versions }}</p>
</html>
"""


def write_report(
    out: Path, plan: Plan, tables: Sequence[tuple[Outcome, list[Table]]], charts: Sequence[Chart]
) -> None:
    """The figures' PNG files must be in `out`."""
    sections = [
        {
            "source": outcome.experiment.source,
            "code": outcome.experiment.code,
            "provenance": provenance(outcome) if plan.configurations(outcome.experiment) else "",
            "tables": own,
            "settings": _settings(plan, outcome),
        }
        for outcome, own in tables
    ]
    figures = [
        (chart.title, b64encode((out / f"figure_{chart.name}.png").read_bytes()).decode())
        for chart in charts
    ]
    versions = [f"simnas {VERSION}", f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in ("numba", "numpy", "scipy", "matplotlib")]
    page = Environment(autoescape=True, trim_blocks=True).from_string(_PAGE)
    with replacing(out / "report.html") as temporary:
        text = page.render(sections=sections, figures=figures, versions=", ".join(versions))
        temporary.write_text(text, encoding="utf-8")


def _settings(plan: Plan, outcome: Outcome) -> dict[str, str]:
    experiment, described = outcome.experiment, {}
    for item in plan.configurations(experiment):
        if item.is_default:
            settings = for_budget(
                item.algorithm, item.settings(experiment.space), bool(experiment.budget.seconds)
            )
            pairs = (f"{name} = {value}" for name, value in asdict(settings).items())
            described[method(item.algorithm).label] = ", ".join(pairs) or "none"
    return described
