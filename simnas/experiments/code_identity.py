"""The digest of the code that decides a run. Stored runs and Dask workers must match it."""

import inspect
from pathlib import Path

from simnas.benchmarks.built_in import BUILT_IN
from simnas.cate.encoder import SHIPPED
from simnas.spaces.base import Space
from simnas.support.fingerprints import fingerprint
from simnas.support.sources import digest_of, source_files, source_text

# Nothing here can change a run, so stored runs outlive an edit to it. This lists what is left out,
# so that a new or moved file counts unless someone decides otherwise.
_CANNOT_CHANGE_A_RUN = (
    "__init__.py",
    "__main__.py",
    "version.py",
    "run_all.py",
    "dispatch.py",
    "optuna_sampler.py",
    "commands/",
    "experiments/studies/",
    "pictures/",
    "reports/",
    "search/executors/",
    "search/optuna_sampler/",
    "search/views/",
    "training/",
)
# Runs do use these: the executor that replays curves, and the call of a function benchmark.
_EXCEPTIONS = (
    "search/executors/base.py",
    "search/executors/inline.py",
    "search/executors/objective_call.py",
    "search/executors/table.py",
)


def _own_digest() -> str:
    modules = [
        source_text(path)
        for name, path in source_files().items()
        if name in _EXCEPTIONS or not name.startswith(_CANNOT_CHANGE_A_RUN)
    ]
    encoders = [path.read_bytes() for path in sorted(SHIPPED.glob("*.safetensors"))]
    return digest_of(modules + encoders)


# It is taken on import, so that it describes the code that runs, whatever is edited later.
_OWN_DIGEST = _own_digest()


def code_digest(encoder: str | None = None) -> str:
    """Return the digest of simnas's code, its shipped encoders, and the file `encoder`."""
    encoder_bytes = Path(encoder).read_bytes() if encoder else b""
    return digest_of([_OWN_DIGEST.encode(), encoder_bytes])


def space_digest(space: Space) -> str:
    """Return a digest of what a space adds to simnas's own code, or "" for a built-in one."""
    if any(space is record.space for record in BUILT_IN.values()):
        return ""
    functions = [value for value in vars(space).values() if inspect.isfunction(value)]
    parts = [space.identity, *map(fingerprint, [type(space), *functions])]
    return digest_of(part.encode() for part in parts)
