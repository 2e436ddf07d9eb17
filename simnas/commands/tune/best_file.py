"""`best.json`, from which another program can take up a search's result."""

import json
from math import isfinite
from pathlib import Path
from typing import Any

from simnas.search.state.trial import Trial
from simnas.search.views.snapshot import Snapshot
from simnas.support.compatibility import BEST_TRIAL
from simnas.support.files import replacing


def write_best(path: Path, best: Trial | None, snapshot: Snapshot) -> None:
    """Write that trial as the snapshot has it, which is without secrets. With none, all is null."""
    trial = next((each for each in snapshot.trials if best and each.cell == best.cell), None)
    confirmed = [each for each in snapshot.confirmations if each.trial is best]
    folder = trial and trial.folder
    content = {
        "version": BEST_TRIAL.version,
        "trial": trial and trial.number,
        "cell": trial and dict(trial.cell),
        "value": trial and trial.value,
        "metrics": trial and _without_nan(trial.metrics),
        "seed": trial.seed if trial and folder else None,
        "folder": str(folder) if folder and folder.exists() else None,
        "confirmed": None,
    }
    for each in confirmed:
        numbers = {"mean": each.mean, "low": each.low, "high": each.high, "repeats": each.repeats}
        content["confirmed"] = _without_nan(numbers)
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content, indent=2, default=str) + "\n", encoding="utf-8")


def _without_nan(named: dict[str, Any]) -> dict[str, Any]:
    return {
        name: None if isinstance(value, float) and not isfinite(value) else value
        for name, value in named.items()
    }
