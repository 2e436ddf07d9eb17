"""Tells simnas's own outputs from a user's files, so that a command replaces only its own.

A folder keeps the digest of each output as it was written, so an edited one counts as the user's.
An output that has no digest, as in a folder of an earlier release, is known by how it begins.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from simnas.support.compatibility import OUTPUT_DIGESTS
from simnas.support.documents import load, save
from simnas.support.errors import InputError
from simnas.support.sources import digest_of, source_text

DIGESTS_FILE = ".simnas-outputs.json"
_NOT_WRITTEN = ""  # This is the digest of a name that a command could have written, and did not.
_BEGINNING_BYTES = 4096

# Each kind of output, by the pattern of its name: the file that tells, and how that file begins.
_BEGINNINGS = {
    r"report\.html": (r"\g<0>", rb"(?s).*<title>simnas "),
    r"(figure_.+)\.(csv|png|pdf)": (r"\1.csv", rb"(panel,series,x,y|method,average_place),"),
    r"runs\.csv": (r"\g<0>", rb"algorithm,settings,seed,queries,seconds,valid,test,kendall,"),
    r"trials\.csv": (r"\g<0>", rb"number,state,"),
    r"front\.csv": (r"\g<0>", rb"trial,accuracy,.*,cell\r?\n"),
    r".+\.csv": (r"\g<0>", rb"(Algorithm|Claim|Encoder|Predictor),.*,Source\r?\n"),
    r"logs/.+\.log": (r"\g<0>", rb"\$ |$"),
    r"result\.json|cell\.txt|cell\.png": ("result.json", rb'\{"version": ?\d+, ?"content":'),
    r"weights\.safetensors": (r"\g<0>", rb'(?s).*"simnas":'),
}
_HEADER_OF_RESULTS = re.compile(rb"(.*,)?(algorithm|method|benchmark|source)[,\r\n]", re.IGNORECASE)


class OutputFolder:
    """A folder into which a command writes files whose names simnas chose.

    Args:
        path: The folder, which need not exist yet.
        inputs: The files that the command reads. None is replaced, even if simnas wrote it.
        listed: The names that an earlier command has noted as those of its outputs.
    """

    def __init__(
        self, path: Path, inputs: Iterable[Path] = (), listed: Collection[str] = ()
    ) -> None:
        self.path, self._listed = path, listed
        self._inputs = [file for file in inputs if file.exists()]

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on if one of those names is taken by a file that must stay."""
        digests = self._digests()
        for name in names:
            file = self.path / name
            if file.exists() and (reason := self._reason_to_keep(name, digests)):
                raise InputError(
                    f"{file} {reason}, and an output of that name would replace it; "
                    "move or rename it, or choose another --out"
                )

    def own(self, names: Iterable[str]) -> list[Path]:
        """Return the files of those names that exist and may be replaced."""
        digests = self._digests()
        existing = (name for name in names if (self.path / name).exists())
        return [self.path / name for name in existing if not self._reason_to_keep(name, digests)]

    @contextmanager
    def writing(self, names: Collection[str]) -> Iterator[None]:
        """Check the names, let the block write those files, and note them as simnas's."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / f"{DIGESTS_FILE}.lock"):
            self.check(names)
            # The old digests go first, or a kill would leave new files that seem to be edited.
            digests = {name: old for name, old in self._digests().items() if name not in names}
            save(self.path / DIGESTS_FILE, OUTPUT_DIGESTS, digests)
            try:
                yield
            finally:
                digests |= {name: _digest(self.path / name) for name in names}
                save(self.path / DIGESTS_FILE, OUTPUT_DIGESTS, dict(sorted(digests.items())))

    def _digests(self) -> dict[str, str]:
        file = self.path / DIGESTS_FILE
        return load(file, OUTPUT_DIGESTS, dict[str, str]) if file.exists() else {}

    def _reason_to_keep(self, name: str, digests: dict[str, str]) -> str | None:
        file = self.path / name
        if any(map(file.samefile, self._inputs)):
            return "is an input of this command"
        if digests.get(name):
            return None if _digest(file) == digests[name] else "has changed since simnas wrote it"
        if name not in digests and self._is_listed(name):
            return None
        return None if self._begins_like_an_output(name) else "is not an output of simnas"

    def _is_listed(self, name: str) -> bool:
        """Say whether the list names it. A table that has since taken its name does not count."""
        is_table = name.endswith(".csv")
        return name in self._listed and (
            not is_table or bool(_HEADER_OF_RESULTS.match(_beginning(self.path / name)))
        )

    def _begins_like_an_output(self, name: str) -> bool:
        for pattern, (telling_name, beginning) in _BEGINNINGS.items():
            if match := re.fullmatch(pattern, name):
                telling = self.path / match.expand(telling_name)
                return telling.is_file() and bool(re.match(beginning, _beginning(telling)))
        return False


def refuse_input_as_output(output: Path, *inputs: Path) -> None:
    """Refuse an output that the user has named, if it is a file that the command reads."""
    if output.exists() and any(file.exists() and file.samefile(output) for file in inputs):
        raise InputError(f"{output} is an input of this command; name another file as the output")


def _beginning(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as stream:
        return stream.read(_BEGINNING_BYTES)


def _digest(file: Path) -> str:
    """Return a digest that stays the same if Git or an editor changes only the ends of lines."""
    if not file.is_file():
        return _NOT_WRITTEN
    return digest_of([source_text(file)])
