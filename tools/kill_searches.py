"""Kill searches at random moments, and check that nothing told is lost or trained again.

Run it as `python -m tools.kill_searches --kills 1000`. Every victim is forked from this process,
so that a kill costs no imports. The victims keep a log of their own, apart from the journal.
"""

import argparse
import logging
import multiprocessing
import os
import random
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any

import psutil

from simnas import Search, Trial, read_journal

SPACE = {"a": list(range(40)), "b": list(range(40))}
STEPS = 3
KILLS_PER_SEARCH = 50
FAULTS = ("lost", "trained after its end", "asked twice", "off budget", "crashes")
ALGORITHMS = ("rs", "re")
# Each way of working has its number of processes, and the jobs of each.
WAYS = {"alone": (1, None), "shared": (3, None), "workers": (2, 2)}


def note(folder: Path, line: str) -> None:
    with (folder / "log").open("a") as log:
        log.write(f"{line}\n")


def objective(folder: Path, cell: Any) -> Iterator[float]:
    note(folder, f"train|{cell}|")
    for step in range(1, STEPS + 1):
        sleep(0.003)
        yield cell["a"] + cell["b"] - 1 / step


def note_end(folder: Path, trial: Trial) -> None:
    """Note a result as soon as the search has said that it is stored."""
    note(folder, f"ended|{trial.cell}|{trial.value}")


def work(folder: Path, algorithm: str, way: str, queries: int) -> None:
    logging.disable(logging.WARNING)
    processes, jobs = WAYS[way]
    journal, shared = folder / "journal.jsonl", processes > 1
    options: dict[str, Any] = {"steps": STEPS, "stopper": "median", "shared": shared}
    with Search(SPACE, algorithm, direction="maximize", journal=journal, **options) as search:
        callback = partial(note_end, folder)
        search.run(
            partial(objective, folder), queries, jobs=jobs, progress=False, callback=callback
        )


def torment(folder: Path, algorithm: str, way: str, kills: int, rng: random.Random) -> Counter[str]:
    """Kill the processes of one search again and again, let it finish, and count its faults."""

    def start(queries: int = 1500) -> Any:
        context = multiprocessing.get_context("fork")
        process = context.Process(target=work, args=(folder, algorithm, way, queries))
        process.start()
        return process

    counts: Counter[str] = Counter()
    count, jobs = WAYS[way]
    processes = [start() for _ in range(count)]
    for _ in range(kills):
        sleep(rng.uniform(0, 2 if jobs else 0.15))
        victim = processes.pop(rng.randrange(count))
        if jobs and rng.random() < 0.5 and kill_a_worker(victim.pid, rng):
            counts["workers killed"] += 1
            processes.append(victim)
            continue
        victim.kill()
        victim.join()
        counts["searches killed" if victim.exitcode == -signal.SIGKILL else "ended unkilled"] += 1
        counts["crashes"] += victim.exitcode > 0
        processes.append(start())
    for process in processes:
        process.kill()
        process.join()
    # A last set of processes must end on exactly its budget.
    journal = folder / "journal.jsonl"
    queries = 10 + (journal.read_text().count('"event":"ask"') if journal.exists() else 0)
    for process in [start(queries) for _ in range(count)]:
        process.join()
        counts["crashes"] += process.exitcode != 0
    counts.update(faults(folder, queries))
    return counts


def kill_a_worker(parent: int, rng: random.Random) -> bool:
    with suppress(psutil.Error):
        children = psutil.Process(parent).children()
        if workers := [child for child in children if "LokyProcess" in " ".join(child.cmdline())]:
            os.kill(rng.choice(workers).pid, signal.SIGKILL)
            return True
    return False


def faults(folder: Path, queries: int) -> Counter[str]:
    """Compare the journal with the victims' own log."""
    journal = read_journal(folder / "journal.jsonl")
    stored = {trial.cell: str(trial.value) for trial in journal.trials}
    counts = Counter({"trials": len(journal.trials)})
    counts["off budget"] = abs(len(journal.trials) - queries) + len(journal.pending)
    counts["asked twice"] = len(journal.trials) - len(stored)
    ended = set()
    for line in (folder / "log").read_text().splitlines():
        what, cell, value = line.split("|")
        if what == "ended":
            counts["lost"] += stored.get(cell) != value
            ended.add(cell)
        else:
            counts["trained after its end"] += cell in ended
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=["shared", "alone"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, total = random.Random(arguments.seed), Counter[str]()
    for algorithm in ALGORITHMS:  # This loads all that the victims will need.
        search = Search(SPACE, algorithm, direction="maximize")
        search.run(lambda cell: cell["a"], 30, progress=False)
    for index, done in enumerate(range(0, arguments.kills, KILLS_PER_SEARCH)):
        way = arguments.ways[index % len(arguments.ways)]
        kills = min(KILLS_PER_SEARCH, arguments.kills - done)
        with TemporaryDirectory() as folder:
            total.update(torment(Path(folder), rng.choice(ALGORITHMS), way, kills, rng))
    print(dict(total))
    return int(any(total[fault] for fault in FAULTS))


if __name__ == "__main__":
    raise SystemExit(main())
