"""Puts the flat modules under `simnas/` in the wheel, so they cannot collide with a user's own.

Our modules import each other only as `from network import X`, and those lines get the prefix.
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGES = ("spaces", "benchmarks", "nets", "image_sets")


class NamespaceHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._staging = TemporaryDirectory()
        if version == "editable":  # the clone itself goes on the path
            return
        root, files = Path(self.root), build_data["force_include"]
        modules = list(root.glob("*.py"))
        names = "|".join([*(path.stem for path in modules if path.stem != "simnas"), *PACKAGES])
        own_import = re.compile(rf"^(\s*(?:>>> )?from )(?=(?:{names})[. ])", re.MULTILINE)
        modules += [path for package in PACKAGES for path in (root / package).rglob("*.py")]
        for number, path in enumerate(modules):
            staged = Path(self._staging.name, str(number))
            staged.write_text(own_import.sub(r"\1simnas.", path.read_text("utf-8")), "utf-8")
            name = "__init__.py" if path.name == "simnas.py" else path.relative_to(root).as_posix()
            files[str(staged)] = f"simnas/{name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staging.cleanup()
