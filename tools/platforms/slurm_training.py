"""The script that `tools.platforms.slurm` tunes. It is a good training, unless it gets SIGTERM.

It keeps a diary apart from the journal, with a line for each start and each end.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

STEPS = 8
MANNERS = ("dies of SIGTERM", "catches it and exits 0", "catches it and exits 1")
DIARY = "diary.txt"
_SECONDS_OF_A_STEP = 0.25


def manner_of(trial: int) -> str:
    return MANNERS[trial % len(MANNERS)]


def loss(rate: float, step: int) -> float:
    return rate + 1 / step


def note(what: str, trial: int) -> None:
    with Path(DIARY).open("a") as diary:
        diary.write(f"{what} {trial} {os.environ['SLURM_JOB_ID']} {time.time()}\n")


def train(trial: int, rate: float) -> None:
    if manner_of(trial) != MANNERS[0]:
        code = 0 if manner_of(trial) == MANNERS[1] else 1
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(code))
    note("start", trial)
    for step in range(1, STEPS + 1):
        time.sleep(_SECONDS_OF_A_STEP)
        print(json.dumps({"step": step, "loss": loss(rate, step)}))
    note("end", trial)


if __name__ == "__main__":
    train(int(sys.argv[1]), float(sys.argv[2]))
