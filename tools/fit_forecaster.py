"""Fit the network with which the default stopper forecasts how a training will end.

Run it as `python -m tools.fit_forecaster`, with the real data in `SIMNAS_TEST_DATA`. It runs
searches on the tuning tables and on made-up tasks, and notes the evidence at each look beside how
that training really ends. The first round's searches use a crude rule, and the second round's use
the first round's network. All seeds are from 1000 up.
"""

import json
import logging
from argparse import ArgumentParser
from itertools import chain, pairwise
from math import isfinite
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from simnas.algorithms.stoppers.auto import AutoStopper
from simnas.algorithms.stoppers.forecaster import WEIGHTS_FILE, Evidence, Forecaster, Outlook
from simnas.support.arrays import Floats
from tools.curve_tasks import ALGOPERF_TUNING, TUNING, CurveTask, algoperf_task, table_task
from tools.made_up_curves import KINDS, MadeUpTask

# Each round has this many searches of each table, of each workload and of each made-up kind.
_SEARCHES = {**dict.fromkeys(TUNING, 30), **dict.fromkeys(ALGOPERF_TUNING, 12)}
_SEARCHES |= dict.fromkeys(KINDS, 36)
_MOST_LOOKS_OF_A_SEARCH = 250
_TARGETS = (-12, 6)  # A diverged training is at the lower end.
_WIDTHS = (32, 16, 3)
_UPDATES, _BATCH, _RATE = 4000, 512, 0.01
_WEIGHT_OF_THE_CHANCE = 3  # It decides when to stop, and so it matters most.


class _NotingStopper(AutoStopper):
    """Keeps the features at each look, with the target that the whole curve would have given."""

    def __init__(self, task: CurveTask, forecaster: Forecaster | None) -> None:
        super().__init__(task.steps)
        self._task, self._forecaster = task, forecaster
        self.rows: list[Floats] = []

    def outlook(self, cell: Any, evidence: Evidence) -> Outlook:
        loss = self._task.curve(cell)[-1]
        target = evidence.target(-loss) if isfinite(loss) else -np.inf
        self.rows.append(np.append(evidence.features, np.clip(target, *_TARGETS)))
        if self._forecaster:
            return self._forecaster.outlook(evidence)
        lead, _, _, pace = evidence.features[:4]
        merit = evidence.to_beat + evidence.unit * np.sinh(lead + pace / 3)
        return Outlook((1 + np.tanh(lead + pace)) / 2, merit, evidence.unit)


def _task(name: str, seed: int) -> CurveTask:
    if name in KINDS:
        made_up = MadeUpTask(name, seed)
        return CurveTask(made_up.space, made_up.curve, made_up.steps)
    return table_task(name) if name in TUNING else algoperf_task(name)


def _with_best_so_far(task: CurveTask) -> CurveTask:
    """Return the task with the curves that `final="best"` shows a stopper."""
    return task._replace(curve=lambda cell: np.minimum.accumulate(task.curve(cell)))


def _looks(name: str, seeds: range, forecaster: Forecaster | None) -> list[Floats]:
    """Run searches of varied length and boldness, and return some of the looks of each."""
    logging.disable(logging.WARNING)
    rows = []
    for seed in seeds:
        rng, task = np.random.default_rng(seed), _task(name, seed)
        if rng.random() < 0.15:
            task = _with_best_so_far(task)
        stopper = _NotingStopper(task, forecaster)
        stopper.boldness = np.exp(rng.uniform(np.log(0.05), np.log(0.5)))
        is_random = name in ALGOPERF_TUNING or rng.random() < 0.15
        task.search(
            rng.choice([5, 10, 20]), "rs" if is_random else "subo", seed=seed, stopper=stopper
        )
        rows += list(rng.permutation(stopper.rows)[:_MOST_LOOKS_OF_A_SEARCH])
    return rows


def _fitted(rows: Floats) -> Forecaster:
    torch.manual_seed(0)
    data = torch.tensor(rows, dtype=torch.float32)
    widths = (data.shape[1] - 1, *_WIDTHS)
    layers = [(torch.nn.Linear(*pair), torch.nn.Tanh()) for pair in pairwise(widths)]
    network = torch.nn.Sequential(*chain(*layers))[:-1]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=_UPDATES)
    for _ in range(_UPDATES):
        batch = data[torch.randint(len(data), (_BATCH,))]
        (centres, log_scales, logits), targets = network(batch[:, :-1]).T, batch[:, -1]
        errors = (targets - centres) * torch.exp(-log_scales)
        of_targets = (errors + 2 * softplus(-errors) + log_scales).mean()
        of_chances = binary_cross_entropy_with_logits(logits, (targets > 0).float())
        optimiser.zero_grad()
        (of_targets + _WEIGHT_OF_THE_CHANCE * of_chances).backward()
        optimiser.step()
        schedule.step()
    arrays = [each.detach().double().numpy().round(4) for each in network.parameters()]
    return Forecaster(list(zip(arrays[::2], arrays[1::2], strict=True)))


def main() -> None:
    ArgumentParser(prog="python -m tools.fit_forecaster", description=__doc__).parse_args()
    rows: list[Floats] = []
    forecaster = None
    for first_seed in (2000, 3000):
        searches = Parallel(n_jobs=-1)(
            delayed(_looks)(name, range(first_seed, first_seed + count), forecaster)
            for name, count in _SEARCHES.items()
        )
        rows += [row for looks in searches for row in looks]
        forecaster = _fitted(np.array(rows))
        print(f"Fitted on {len(rows):,} looks")
    assert forecaster is not None
    layers = [[weights.tolist(), biases.tolist()] for weights, biases in forecaster.layers]
    WEIGHTS_FILE.write_text(json.dumps(layers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
