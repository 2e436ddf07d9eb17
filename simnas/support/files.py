"""Reading a user's path, and writing a file so that it is either whole or not there."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic, sleep

from simnas.support.errors import InputError

# Windows cannot replace a file that is open, as in a virus scanner or in another of our processes.
_SECONDS_FOR_READERS = 2 if sys.platform == "win32" else 0


def expanded(path: str | os.PathLike[str]) -> Path:
    """Return the path with the home folder for a leading ~, which a shell leaves in --out=~/x."""
    # `Path.expanduser` would raise on a file whose name merely starts with a tilde.
    whole = Path(os.path.expanduser(path))  # noqa: PTH111
    if os.fspath(path).startswith("~") and whole.is_relative_to("~"):
        raise InputError(f"there is no home folder for the ~ in {path}; give the whole path")
    return whole


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block ends without error.

    It lies in the same folder, since a rename is atomic only within one file system. Its bytes
    reach the disk first, or a power cut could leave an empty file under the final name. An error
    in writing, such as that of a full disk, names `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:  # Windows flushes only what is open for writing.
            os.fsync(file.fileno())
        _replace_when_free(temporary, path)
    except OSError as error:
        if error.filename not in (None, temporary, str(temporary)):
            raise
        if error.errno is None:
            raise OSError(f"cannot write {path}: {error}") from error
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _replace_when_free(temporary: Path, path: Path) -> None:
    deadline = monotonic() + _SECONDS_FOR_READERS
    while monotonic() < deadline:
        with suppress(PermissionError):
            temporary.replace(path)
            return
        sleep(0.05)
    temporary.replace(path)
