"""Cancel and resubmit a SLURM array of `simnas tune --shared` jobs, and check the journal.

Install Debian's `slurmctld`, `slurmd` and `slurm-client`, without starting their services. Then
run `python -m tools.platforms.slurm NEW_FOLDER` as root, on a machine that you have to yourself,
since the check's daemons ask for no credentials. The folder keeps all logs.
"""

import argparse
import random
import shlex
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from simnas import Trial, read_journal
from tools.platforms import slurm_training
from tools.platforms.slurm_cluster import Cluster, loopback_cluster, wait_until
from tools.platforms.slurm_training import DIARY, MANNERS, STEPS, loss, manner_of

# This has the form of the job script in docs/parallel.md.
_JOB = """\
#!/bin/bash
#SBATCH --array=0-1
#SBATCH --time=10
export PYTHONPATH={clone}
exec {python} -m simnas tune space.toml --shared --out runs --minimize loss --trials {trials} \\
    --steps {steps} --jobs 3 --stopper none -- {python} {script} {{trial}} {{rate}}
"""
_ENDLESS = 10_000  # No round can spend this budget.
_LONGEST_ROUND = 4  # This is in seconds, from when both jobs train.
_SECONDS_TO_STORE = 1  # A training that ends just before the signal may be trained again.


class Entry(NamedTuple):
    """A line of the trainings' diary."""

    what: str
    trial: int
    job: str
    time: float


def read_diary(folder: Path) -> list[Entry]:
    rows = map(str.split, (folder / DIARY).read_text().splitlines())
    return [Entry(what, int(trial), job, float(at)) for what, trial, job, at in rows]


def ended_trials(folder: Path) -> dict[int | None, Trial]:
    return {trial.number: trial for trial in read_journal(folder / "runs/journal.jsonl").trials}


def submit(cluster: Cluster, folder: Path, trials: int) -> None:
    paths = {
        "clone": Path(__file__).parents[2],
        "python": sys.executable,
        "script": slurm_training.__file__,
    }
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    (folder / "job.sh").write_text(_JOB.format(trials=trials, steps=STEPS, **quoted))
    cluster.run("sbatch", f"--chdir={folder}", str(folder / "job.sh"))


def cancelled_round(cluster: Cluster, folder: Path, seconds: float) -> set[int]:
    """Cancel an array that long after both jobs train. Return the trials that it has lost."""
    known = len(read_diary(folder))
    submit(cluster, folder, _ENDLESS)
    wait_until(lambda: len({each.job for each in read_diary(folder)[known:]}) == 2, "both jobs")
    time.sleep(seconds)
    due = time.time() - _SECONDS_TO_STORE
    cluster.cancel_jobs()
    entries = read_diary(folder)[known:]
    ended = {entry.trial for entry in entries if entry.what == "end" and entry.time < due}
    return ended - set(ended_trials(folder))


def is_whole(trial: Trial) -> bool:
    rate = float(trial.cell.removeprefix("rate="))
    curve = [(step, loss(rate, step)) for step in range(1, STEPS + 1)]
    return trial.curve == curve and trial.value == curve[-1][1]


def cut_offs(folder: Path) -> Counter[str]:
    """Count the trainings that began and did not end, by how they take SIGTERM."""
    counts: Counter[str] = Counter()
    for entry in read_diary(folder):
        counts[manner_of(entry.trial)] += 1 if entry.what == "start" else -1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    folder, rng = arguments.folder.resolve(), random.Random(arguments.seed)
    folder.mkdir(parents=True)
    (folder / "space.toml").write_text("rate = {low = 0.0, high = 1.0}\n")
    (folder / DIARY).touch()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The daemons must not stay behind.
    lost: set[int] = set()
    failed: set[int | None] = set()  # A later round may retry a failure, which would hide it.
    with loopback_cluster(folder / "cluster") as cluster:
        print(cluster.run("sbatch", "--version"))
        for number in range(1, arguments.rounds + 1):
            lost |= cancelled_round(cluster, folder, rng.uniform(0, _LONGEST_ROUND))
            trials = ended_trials(folder)
            failed |= {trial.number for trial in trials.values() if trial.error}
            print(f"Round {number}: {len(trials)} trials have ended", flush=True)
        # The last array is left alone, and must end on exactly its budget.
        budget = len({entry.trial for entry in read_diary(folder)}) + 10
        submit(cluster, folder, budget)
        cluster.wait_for_jobs()

    trials, cut = ended_trials(folder), cut_offs(folder)
    complete = [trial for trial in trials.values() if trial.state == "complete"]
    faults = {
        "lost results": len(lost),
        "failed trials": len(failed | {each.number for each in trials.values() if each.error}),
        "half curves stored as complete": sum(not is_whole(trial) for trial in complete),
        "trials off the budget": abs(len(complete) - budget),
        "manners that were never cut off": sum(not cut[manner] for manner in MANNERS),
    }
    repeats = sum(entry.what == "end" for entry in read_diary(folder)) - len(complete)
    print(f"{len(complete)} complete trials. Trainings that were cut off: {dict(cut)}")
    print(f"Trainings that ended just before the signal, and were repeated: {repeats}\n{faults}")
    return int(any(faults.values()))


if __name__ == "__main__":
    raise SystemExit(main())
