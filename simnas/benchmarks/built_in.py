"""The benchmarks that simnas knows by name, each described by one record.

To add one, write the functions that open its sources and give it an entry in `BUILT_IN`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from simnas.benchmarks import nb201
from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.download import RemoteFile
from simnas.benchmarks.loaded_objects import from_nasbench, from_nasbench301
from simnas.benchmarks.nb101.official import ONLY_108, is_official_101, open_official_101
from simnas.benchmarks.nb101.simulated import open_simulated_101
from simnas.benchmarks.nb301.official import MODELS_ZIP, is_official_301, open_official_301
from simnas.benchmarks.nb301.simulated import Simulated301
from simnas.spaces import get_space
from simnas.spaces.base import Space


class OfficialFiles(NamedTuple):
    """The files that a benchmark's authors publish."""

    download: RemoteFile
    recognise: Callable[[Path], bool]
    """Says whether a file or a folder has their form, without reading all of it."""
    open: Callable[[Space, Path], Benchmark]


class Fallback(NamedTuple):
    """Where the scores come from if the user gives no data and has downloaded none."""

    word: str
    """What the name of an output folder calls this source."""
    open: Callable[..., Benchmark]
    """Takes the space, and then the data set if the benchmark has several."""


class LoadedObjects(NamedTuple):
    """The objects of the authors' own Python package, which a user may pass as the data."""

    description: str
    adapt: Callable[[Space, Any], Benchmark | None]
    """Returns None for an object of any other kind."""


@dataclass(frozen=True)
class BuiltIn:
    """Everything that sets one built-in benchmark apart from the others."""

    name: str
    """The name of the benchmark, which is also that of its space."""
    fallback: Fallback
    official: OfficialFiles | None = None
    objects: LoadedObjects | None = None
    datasets: tuple[str, ...] = ()
    """The data sets to choose from, with the default first. It is empty if there is only one."""

    @property
    def space(self) -> Space:
        return get_space(self.name)

    def downloaded(self) -> Path | None:
        """Return the path of the official file, if it has been downloaded."""
        if self.official and self.official.download.path.exists():
            return self.official.download.path
        return None

    def default_source(self, download: bool) -> str:
        """Return the word for the source that is used when no data is given."""
        if self.official and (download or self.downloaded()):
            return "official"
        return self.fallback.word

    def open_fallback(self, space: Space | None = None, dataset: str | None = None) -> Benchmark:
        """Return the simulation or the package's table, even if there is a downloaded file."""
        if space is None:
            space = self.space
        if self.datasets:
            return self.fallback.open(space, dataset or self.datasets[0])
        return self.fallback.open(space)


_RECORDS = (
    BuiltIn(
        "101",
        Fallback("builtin", open_simulated_101),
        OfficialFiles(ONLY_108, is_official_101, open_official_101),
        LoadedObjects("a nasbench NASBench", from_nasbench),
    ),
    BuiltIn("201", Fallback("package", nb201.open_package), datasets=tuple(nb201.DATASETS)),
    BuiltIn(
        "301",
        Fallback("builtin", Simulated301),
        OfficialFiles(MODELS_ZIP, is_official_301, open_official_301),
        LoadedObjects(
            "a nasbench301 ensemble or (accuracy, runtime) pair of them", from_nasbench301
        ),
    ),
)
BUILT_IN: dict[str, BuiltIn] = {record.name: record for record in _RECORDS}
