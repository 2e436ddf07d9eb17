"""simnas's own source files. What is cached or stored is keyed on the code that made it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parent.parent

_ROOT_MODULES = {"encoding.py", "network.py", "predictors.py", "suade.py", "suals.py", "run_all.py"}


def source_files() -> dict[str, Path]:
    """Return every module's file by its path in the package, which is alike in clone and wheel."""
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    for name in _ROOT_MODULES:
        # In a clone the package holds only a pointer to each of these, and the file lies beside it.
        if f"from {Path(name).stem} import *".encode() in files[name].read_bytes():
            files[name] = PACKAGE.parent / name
    return dict(sorted(files.items()))


def source_text(path: Path) -> bytes:
    """Return a module's bytes, with the same line ends whichever system checked it out."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def digest_of(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]
