"""The work of the image search: it tries cells, retrains the best one and tests it."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile
from math import inf
from pathlib import Path
from typing import Any

import moocore
import pandas as pd
import torch

from simnas.algorithms.catalogue import method
from simnas.algorithms.stoppers import make_stopper
from simnas.commands.folder_conditions import Conditions
from simnas.commands.image_folder import (
    MODEL_FILES,
    FinalTrainingFailed,
    ImageConditions,
    Result,
    checked_conditions,
    final_result,
)
from simnas.commands.image_goals import front_of, limits_of, ranges_of
from simnas.commands.live_report import LiveReport, kept_fresh
from simnas.reports.csv_files import write_frame
from simnas.search.ask_tell import Search
from simnas.search.executors.objective_call import Objective
from simnas.search.scheduling.scheduler import MOST_REFUSALS
from simnas.search.state.failure_row import describe_row
from simnas.search.state.trial import Trial
from simnas.search.supervision import DETAIL_LOG
from simnas.search.views.journal_view import journal_path
from simnas.spaces.base import Cell
from simnas.support.errors import InputError
from simnas.support.files import expanded
from simnas.support.grant import cores
from simnas.support.output_folder import OutputFolder
from simnas.training.candidates import ACCURACY, LATENCY, Candidates
from simnas.training.cost_limits import CostLimits
from simnas.training.images.data import ImageData
from simnas.training.trainer import Trainer
from simnas.training.zero_cost import SCORES

_DEFAULT_TRIALS = 20
_JOURNAL, _FRONT = "journal.jsonl", "front.csv"
_HOUR, _DAY = 3600, 86_400  # Both are in seconds.


def search_and_retrain(options: Namespace) -> None:
    """Run the search that the options ask for, or go on with the one in their folder."""
    # These refuse a wrong name before the images are read.
    method(options.algorithm)
    make_stopper(getattr(options, "stopper", None), steps=None)
    bounds, front, ranges = limits_of(options), front_of(options), ranges_of(options)
    out = options.out or Path(f"{options.data.resolve().stem}-search")
    OutputFolder(out).check([*MODEL_FILES, _FRONT] if front else MODEL_FILES)
    torch.set_num_threads(min(torch.get_num_threads(), cores()))
    trainer = _trainer(options, out)
    final = _given(options, "final_", "epochs", "width", "depth")
    candidates = Candidates(options.space, ranges, trainer, final, out / "latencies.json")
    limits = CostLimits(bounds, candidates)
    limits.check_sizes()
    record, conditions = checked_conditions(
        out, _conditions(options, trainer, final, [*ranges], front)
    )

    with _open_search(options, candidates, limits, conditions, out) as search:
        # Building the algorithm refuses one that does not suit the space, before this is stored.
        _ = search.algorithm
        record.save(conditions)
        with_latency = limits.has_latency or LATENCY in front
        try:
            with kept_fresh(out / _JOURNAL):
                _spend_budget(
                    search, partial(candidates.epochs, with_latency=with_latency), options
                )
        finally:
            report = LiveReport(out / _JOURNAL, out)
            report.attempt(lambda: report.write(search.snapshot()))
        best = _best(search, limits)
        if front:
            _report_front(search, candidates, limits, front, out / _FRONT)
        try:
            changes = candidates.final_changes(best.cell)
            result = final_result(trainer, candidates.cell(best.cell), changes, out)
        except FinalTrainingFailed:
            # If a cell that once worked fails now, the latest failures may be the device's too.
            latest = takewhile(lambda trial: trial.state == "failed", reversed(search.trials))
            search.retry_failed(latest)
            raise
    _print_summary(search, best, result, candidates, options.data, with_latency)
    print(f"Wrote weights.safetensors, cell.txt, cell.png and result.json to {out}")


def _trainer(options: Namespace, out: Path) -> Trainer:
    if out.resolve().is_relative_to(options.data.resolve()):
        raise InputError(f"{out} would be taken for a class of {options.data}; give another --out")
    data = ImageData.load(options.data, size=options.size, seed=options.seed)
    trainer = Trainer(
        data,
        options.preset,
        seed=options.seed,
        device=options.device,
        checkpoints=out / "checkpoints",
        **_given(options, "", "epochs", "width", "depth", "batch", "rate"),
    )
    trainer.check_scale(data.test, "test")
    print(f"{data}. Training on {trainer.device}.", file=sys.stderr)
    return trainer


def _given(options: Namespace, prefix: str, *names: str) -> dict[str, Any]:
    """Return the options of these names that the user gave, without their `prefix`."""
    values = {name: getattr(options, prefix + name) for name in names}
    return {name: value for name, value in values.items() if value}


def _conditions(
    options: Namespace, trainer: Trainer, final: dict[str, Any], vary: list[str], front: list[str]
) -> ImageConditions:
    recipe = trainer.final_recipe(**final)
    timed = {"width": recipe.width, "depth": recipe.depth} if LATENCY in front else {}
    images = trainer.data.digest
    return ImageConditions(
        options.space, options.seed, images, trainer.recipe, vary, front, timed, "auto"
    )


def _open_search(
    options: Namespace,
    candidates: Candidates,
    limits: CostLimits,
    conditions: Conditions,
    out: Path,
) -> Search:
    costs = dict.fromkeys(conditions["front"], "minimize")
    sizes = {
        name: size for name, size in candidates.sizes.items() if name in costs | limits.on_size
    }
    is_plain = not (costs or sizes or limits.has_latency)

    def passes(candidate: Cell) -> bool:
        if LATENCY in costs:  # This process measures, so that workers only read the file.
            candidates.latency(candidate)
        return limits.are_met(candidate)

    return Search(
        candidates.space,
        options.algorithm,
        screen=passes,
        seed=options.seed,
        direction="maximize" if is_plain else None,
        objectives=None if is_plain else {ACCURACY: "maximize", **costs},
        limits=limits.on_size,
        metrics=sizes,
        hints=[_hint(text, candidates) for text in options.hint],
        steps=candidates.trainer.recipe.epochs,
        stopper=getattr(options, "stopper", conditions["default_stopper"]),
        journal=out / _JOURNAL,
        # The folder's conditions have been checked, and the objective differs only with the jobs.
        accept_changes=True,
    )


def _hint(text: str, candidates: Candidates) -> Path | Callable[[Cell], float]:
    """Return a score that needs no training, or else the journal that the text names."""
    if score := SCORES.get(text.lower()):
        return lambda candidate: score(candidates.cell(candidate))
    path = expanded(text)
    if not path.exists():
        raise InputError(f"the hint {text} is neither {', '.join(SCORES)} nor an existing journal")
    return journal_path(path)


def _spend_budget(search: Search, epochs: Objective, options: Namespace) -> None:
    """Spend what is left of the budget, with a progress bar."""
    trials = options.trials or (None if options.seconds else _DEFAULT_TRIALS)
    jobs = cores() if options.jobs == -1 else options.jobs
    gpus = min(torch.cuda.device_count(), jobs) if options.device in (None, "cuda") else 0

    DETAIL_LOG.disabled = True
    try:
        search.run(
            epochs,
            *(trials, options.seconds),
            jobs=jobs,
            devices=range(gpus) if gpus > 1 else None,
            progress=True,
        )
    finally:
        DETAIL_LOG.disabled = False
    spent = sum(trial.seconds or 0 for trial in search.trials)
    if 0 < len(search.trials) < (trials or inf) and spent < (options.seconds or inf):
        print(
            f"The search has ended early: no network is left, or {MOST_REFUSALS} in a row broke "
            "a limit.",
            file=sys.stderr,
        )


def _fitting(search: Search, limits: CostLimits) -> Iterator[Trial]:
    """Yield the complete trials within the limits, which may be new, the most accurate first."""
    complete = [trial for trial in search.trials if trial.state == "complete"]
    ranked = sorted(complete, key=search.merit, reverse=True)
    return (trial for trial in ranked if limits.are_met(trial.cell))


def _best(search: Search, limits: CostLimits) -> Trial:
    """Return the trial to retrain, or say why there is none."""
    trials, best = search.trials, next(_fitting(search, limits), None)
    if not trials:
        raise limits.unmet()
    if all(trial.state == "failed" for trial in trials):
        raise InputError(
            f"all {len(trials)} trials failed, the last with {trials[-1].error}; "
            "mend the cause and the same command tries them again, or give other options and --out"
        )
    # A row that has failed twice may be its cells' fault, so the final training gets its chance.
    if not all(trial.retries for trial in search.doubtful):
        raise InputError(describe_row(search.doubtful))
    if best is None:
        within = f" with {limits}" if limits.refused else ""
        raise InputError(f"no trial of the {len(trials)} is complete{within}; raise the budget")
    return best


def _report_front(
    search: Search, candidates: Candidates, limits: CostLimits, costs: list[str], path: Path
) -> None:
    """Print and store the trials that no other beats in accuracy and in every cost."""
    frame = pd.DataFrame(
        {"trial": trial.number, ACCURACY: trial.value}
        | {name: candidates.cost(name, trial.cell) for name in costs}
        | candidates.settings(trial.cell)
        | {"cell": str(candidates.cell(trial.cell))}
        for trial in _fitting(search, limits)
    )
    higher_is_better = [True] + [False] * len(costs)
    front = frame[moocore.is_nondominated(frame[[ACCURACY, *costs]], maximise=higher_is_better)]
    with OutputFolder(path.parent).writing([path.name]):
        write_frame(path, front)
    table = front.drop(columns="cell").to_string(index=False, float_format="{:.4g}".format)
    print(f"The front, which {path} has with the cells:\n{table}")


def _print_summary(
    search: Search,
    best: Trial,
    result: Result,
    candidates: Candidates,
    source: Path,
    with_latency: bool,
) -> None:
    trainer, settings = candidates.trainer, candidates.settings(best.cell)
    seconds = sum(trial.seconds or 0 for trial in search.trials)
    states = [trial.state for trial in search.trials]
    ends = {"stopped early": states.count("stopped"), "failed": states.count("failed")}
    unfinished = " and ".join(f"{count} {end}" for end, count in ends.items() if count)
    print(f"Best cell: {result.cell}")
    if settings:
        print("Its settings:", ", ".join(f"{name} {value:.4g}" for name, value in settings.items()))
    print(
        f"Validation accuracy in its trial: {best.value:.2%}\n"
        f"Test error: {result.test_error:.2%} (accuracy {1 - result.test_error:.2%}, "
        f"on {len(trainer.data.test.labels):,} images of {source.resolve().name})\n"
        f"Parameters: {result.parameters:,}\n"
        f"Multiply-adds: {candidates.size(best.cell).multiply_adds:,}"
    )
    if with_latency:
        print(f"Latency: {candidates.latency(best.cell):.3g} ms an image, on one thread of the CPU")
    print(
        f"Search cost: {_duration(seconds)} on {trainer.device}, in {len(search.trials)} trials"
        + (f", of which {unfinished}" if unfinished else "")
    )


def _duration(seconds: float) -> str:
    """Return a time in seconds, and in days too if it is over an hour."""
    if seconds > _HOUR:
        return f"{seconds:,.0f} s ({seconds / _DAY:.2f} days)"
    return f"{seconds:,.0f} s"
