"""How long a network takes for one image, as measured on this machine."""

import platform
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

import torch

from simnas.support.compatibility import LATENCIES
from simnas.support.documents import load, save
from simnas.support.torch_state import seeded
from simnas.training.classifier import Blueprint, Classifier

_WARM_UP_PASSES, _LEAST_PASSES, _MOST_PASSES = 3, 5, 31
_ENOUGH_SECONDS = 0.25  # A slow network gets fewer passes.


def measure_latency(blueprint: Blueprint) -> float:
    """Return the median milliseconds for one image, on one thread of the CPU.

    With one thread the result does not depend on how many cores the trainings leave free.
    """
    with seeded(torch.device("cpu"), 0):
        classifier, image = Classifier(blueprint).eval(), torch.rand(1, *blueprint.shape)
    threads, seconds = torch.get_num_threads(), list[float]()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            for _ in range(_WARM_UP_PASSES):
                classifier(image)
            for passes in range(1, _MOST_PASSES + 1):
                started_at = perf_counter()
                classifier(image)
                seconds.append(perf_counter() - started_at)
                if passes >= _LEAST_PASSES and sum(seconds) > _ENOUGH_SECONDS:
                    break
    finally:
        torch.set_num_threads(threads)
    return round(1000 * median(seconds), 4)


@dataclass(frozen=True)
class _Stored:
    machine: str
    milliseconds: dict[str, float]


class Latencies:
    """Each network is measured once, so that a resumed search and its workers judge it alike.

    The file at `path` serves one shape of image. Another machine's measurements are not used.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._machine = f"{platform.node()} {platform.machine()}"
        self._milliseconds: dict[str, float] = {}

    def of(self, blueprint: Blueprint) -> float:
        name = f"{blueprint.cell}, width {blueprint.width}, depth {blueprint.depth}"
        if name not in self._milliseconds and self._path.exists():
            stored = load(self._path, LATENCIES, _Stored)
            if stored.machine == self._machine:
                self._milliseconds |= stored.milliseconds
        if name not in self._milliseconds:
            self._milliseconds[name] = measure_latency(blueprint)
            save(self._path, LATENCIES, _Stored(self._machine, self._milliseconds))
        return self._milliseconds[name]
