"""The formats of the files that simnas stores, and the one check of their versions.

Every later release must open what an earlier one wrote. So when a format changes, raise its
version here, keep a reader of the old one, and add a sample to `tests/formats/`.
"""

from pathlib import Path
from typing import NamedTuple

from simnas.support.errors import InputError


class Format(NamedTuple):
    name: str
    version: int
    """The newest version that this release reads."""

    def check(self, version: int, path: Path) -> None:
        """Refuse the file at `path` if its version is newer than this release knows."""
        if version > self.version:
            raise InputError(
                f"{path} was written by a later simnas: its format is version {version}, and this "
                f"release reads up to {self.version}; upgrade to open it"
            )


PLAN = Format("plan", 2)
RUNS = Format("runs", 2)  # Version 1 lacks means, ranks and steps.
MEASUREMENT = Format("measurement", 1)
OUTPUT_LIST = Format("list of outputs", 1)
OUTPUT_DIGESTS = Format("digests of outputs", 1)
JOURNAL = Format("journal", 5)  # Versions 1 to 4 lack the conditions.
DEATHS = Format("deaths of pending trials", 1)  # It is only read.
CONDITIONS = Format("conditions of a folder", 3)  # Each command had its own up to version 2.
LATENCIES = Format("latencies of networks", 1)
BEST_TRIAL = Format("best trial of a script's search", 1)  # It is only written.
IMAGE_RESULT = Format("result of an image search", 1)

# A file of tensors holds its format's name, so these names can never change.
ENCODER = Format("CATE encoder", 1)
PRETRAINING_CHECKPOINT = Format("CATE checkpoint", 1)
CLASSIFIER = Format("classifier", 1)
TRAINING_CHECKPOINT = Format("training checkpoint", 1)
