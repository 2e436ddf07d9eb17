"""Builds every report.html: one file, with its pictures inside it, which needs no network.

A page is a template in `templates/` that extends `base.html` and uses `macros.html`.
"""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from simnas.support.files import replacing
from simnas.version import VERSION


def page_text(template: str, content: Mapping[str, Any]) -> str:
    """Fill that template with `content`, all of whose texts are escaped."""
    loader = PackageLoader("simnas.reports")
    templates = Environment(loader=loader, autoescape=True, trim_blocks=True)
    templates.filters["base64"] = lambda data: b64encode(data).decode()
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    text = templates.get_template(template).render(content, version=VERSION)
    # A path or a script's output may hold bytes that are not text.
    return text.encode(errors="backslashreplace").decode()


def write_page(path: Path, template: str, content: Mapping[str, Any]) -> None:
    with replacing(path) as temporary:
        temporary.write_text(page_text(template, content), encoding="utf-8")
