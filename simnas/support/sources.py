"""simnas's own source files. What is cached or stored is keyed on the code that made it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parent


def source_files() -> list[Path]:
    patterns = ("*.py", "spaces/*.py", "benchmarks/*.py")
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def digest_of(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]
