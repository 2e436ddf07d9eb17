"""Measure the parts of a search at a usual size, and at a far greater one.

python -m tools.scaling [WORD]

With a word, only the rows that have it are measured. Each figure comes from a process of its own.
Its time is that process's CPU time for the work alone, and its memory is that process's peak.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from time import process_time, sleep
from typing import Any

from tabulate import tabulate

import simnas
from simnas import Float, Int, Search
from tools.measuring import cost_of

Work = Callable[[], object]
_KINDS = (Float(1e-4, 1, log=True), Float(0, 1), Int(1, 64), ["relu", "gelu", "tanh"])


def _search(algorithm: str, parameters: int = 8, objectives: int = 1, **options: Any) -> Search:
    space = {f"x{place}": kind for place, kind in zip(range(parameters), cycle(_KINDS))}
    aims = dict.fromkeys(["loss", "latency", "energy", "memory"][:objectives], "minimize")
    return Search(space, algorithm, objectives=aims, **options)


def _train(cell: Any) -> dict[str, float]:
    loss = (cell["x1"] - 0.3) ** 2 + 1 / cell["x2"] + cell["x0"]
    return {"loss": loss, "latency": cell["x2"], "energy": 1 - cell["x1"], "memory": cell["x5"]}


def _train_in_steps(steps: int, cell: Any) -> Iterator[dict[str, float]]:
    final = _train(cell)
    return (final | {"loss": final["loss"] + 1 / step} for step in range(1, steps + 1))


def searching(_: Path, algorithm: str, trials: int, steps: int = 0, **options: Any) -> Work:
    objective = partial(_train_in_steps, steps) if steps else _train
    _search(algorithm).run(_train, 15)  # This loads the kernels.
    return lambda: _search(algorithm, steps=steps or None, **options).run(objective, trials)


def journalling(journal: Path, trials: int, **options: Any) -> Work:
    return searching(journal, "rs", trials, journal=journal, **options)


def resuming(journal: Path, trials: int, **options: Any) -> Work:
    journalling(journal, trials, **options)()
    return lambda: _search("subo", journal=journal, **options).algorithm


def hinting(journal: Path, trials: int) -> Work:
    journalling(journal, trials)()
    return searching(journal, "subo", 30, hints=[journal])


def adding(journal: Path, rows: int) -> Work:
    (earlier := _search("rs")).run(_train, rows)
    table, search = earlier.to_frame(), _search("subo", journal=journal)
    _search("subo").run(_train, 15)
    return lambda: (search.add_table(table), search.run(_train, 10))


def enqueuing(journal: Path, cells: int) -> Work:
    _search("subo").run(_train, 15)
    search = _search("subo", journal=journal)
    return lambda: (
        [search.enqueue({"x1": place / cells}) for place in range(cells)],
        search.run(_train, cells),
    )


def discarding(journal: Path, trials: int) -> Work:
    journalling(journal, trials)()
    search = _search("subo", journal=journal)

    def work() -> None:
        for trial in search.trials[::10]:
            search.discard(trial)
        search.ask()

    return work


def confirming(journal: Path, cells: int) -> Work:
    (search := _search("rs", journal=journal)).run(_train, 500)
    return lambda: search.confirm(_train, top=cells, repeats=5)


def sharing(journal: Path, trials: int) -> Work:
    workers = [_search("rs", journal=journal, shared=True) for _ in range(4)]

    def work() -> None:
        for _, worker in zip(range(trials), cycle(workers)):
            trial = worker.ask()
            worker.tell(trial, _train(trial.cell))

    return work


def tuning(journal: Path, lines: int) -> Work:
    (space := journal.with_name("space.toml")).write_text("x = {low = 1, high = 999}")
    script = f"seq -f 'batch %g of an epoch, train_loss: 0.5' {lines}; echo loss: {{x}}"
    options = f"--minimize loss --algorithm rs --trials 20 --out {journal.parent / 'out'}"
    return lambda: simnas.main(["tune", str(space), *options.split(), "--", "sh", "-c", script])


def working(_: Path, jobs: int) -> Work:
    def wait(cell: Any) -> float:
        sleep(0.5)
        return 1.0

    return lambda: _search("rs").run(wait, 10 * jobs, jobs=jobs)


def sampling(_: Path, trials: int) -> Work:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=simnas.OptunaSampler("rs"))

    def objective(trial: optuna.Trial) -> float:
        layers = trial.suggest_int("layers", 1, 8)
        return sum(trial.suggest_float(f"dropout {layer}", 0, 1) for layer in range(layers))

    return lambda: study.optimize(objective, trials)


def tabulating(journal: Path, trials: int) -> Work:
    journalling(journal, trials)()

    def work() -> str:
        from simnas.reports.search_page.terminal import summary

        return summary(simnas.read_journal(journal).snapshot(), top=20)

    return work


def showing(journal: Path, trials: int, **options: Any) -> Work:
    journalling(journal, trials, **options)()
    return lambda: simnas.main(["show", str(journal)])


_SUBO = partial(searching, algorithm="subo", trials=50)
_STOPPING = partial(searching, algorithm="rs", steps=20, objectives=2)
_TRIALS = ("trials", 200, 2000)
# Each row has what prepares its work, the argument that grows, and that argument's two sizes.
ROWS: dict[str, tuple[Callable[..., Work], str, int, int]] = {
    "Random search with a journal": (journalling, *_TRIALS),
    "Resuming it with SuBO": (resuming, *_TRIALS),
    "The same with 2 objectives, 20 steps": (partial(resuming, objectives=2, steps=20), *_TRIALS),
    "Stopper `auto`, 2 objectives, 20 steps": (_STOPPING, *_TRIALS),
    "The same with `halving`": (partial(_STOPPING, stopper="halving"), *_TRIALS),
    "The same with `median`": (partial(_STOPPING, stopper="median"), *_TRIALS),
    "Stopper `auto`, 2 objectives, 30 trials": (partial(_STOPPING, trials=30), "steps", 500, 5000),
    "Workers with 10 trials each": (working, "jobs", 4, 40),
    "Optuna with our random search": (sampling, *_TRIALS),
    "SuBO, 50 trials": (_SUBO, "parameters", 8, 80),
    "SuBO, 50 trials with a front": (_SUBO, "objectives", 2, 4),
    "SuBO, 30 trials with a hint": (hinting, "trials", 500, 5000),
    "`add_table`, then 10 trials of SuBO": (adding, "rows", 500, 5000),
    "Enqueuing and training partial cells": (enqueuing, "cells", 20, 200),
    "Discarding a tenth, then an `ask`": (discarding, *_TRIALS),
    "`confirm`, with 5 repeats": (confirming, "cells", 3, 30),
    "Four workers on a shared journal": (sharing, *_TRIALS),
    "`tune`, 20 scripts that print text": (tuning, "lines", 10_000, 100_000),
    "`show`'s table": (tabulating, "trials", 500, 5000),
    "`show` with its report": (showing, "trials", 500, 5000),
    "`show`, 500 trials": (partial(showing, trials=500), "parameters", 8, 80),
    "`show`, 500 trials with a front": (partial(showing, trials=500), "objectives", 2, 4),
}


def time_row(title: str, size: str, folder: str) -> None:
    """Do a row's work at one size, and leave the seconds that it took in the folder."""
    prepare, argument, *_ = ROWS[title]
    work = prepare(Path(folder, "journal.jsonl"), **{argument: int(size)})
    start = process_time()
    work()
    Path(folder, "seconds").write_text(str(process_time() - start))


def _figure(scratch: Path, title: str, size: int) -> str:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    script = "import sys, tools.scaling; tools.scaling.time_row(*sys.argv[1:])"
    cost = cost_of(scratch, "-c", script, title, size, folder)
    return f"{float((folder / 'seconds').read_text()):.2f} s, {cost.megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="a word in the rows' titles")
    word = parser.parse_args().word
    if not any(word in title for title in ROWS):
        parser.error(f"no row has the word {word!r}; the rows are: {'; '.join(ROWS)}")
    with tempfile.TemporaryDirectory() as scratch:
        _figure(Path(scratch), "SuBO, 50 trials with a front", 2)  # This compiles the kernels.
        table = [
            [title, f"{sizes[0]:,} and {sizes[1]:,} {argument}"]
            + [_figure(Path(scratch), title, size) for size in sizes]
            for title, (_, argument, *sizes) in ROWS.items()
            if word in title
        ]
    print(tabulate(table, ["Work", "Sizes", "At the first", "At the second"], "github"))


if __name__ == "__main__":
    main()
