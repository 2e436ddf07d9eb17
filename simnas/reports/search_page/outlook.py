"""How a search is going: whether it still improves, what is under way, and what stopping saved."""

import numpy as np

from simnas.reports.search_page.hypervolume import Hypervolume
from simnas.reports.search_page.words import spelled
from simnas.search.state.trial import Trial
from simnas.search.views.snapshot import Snapshot
from simnas.support.aims import SIGNS

_FEWEST_TRIALS = 10
_NEGLIGIBLE_SHARE = 0.01
_MOST_NAMED = 8


def outlook(snapshot: Snapshot, hypervolume: Hypervolume | None) -> dict[str, str]:
    """Return the answer to each question that has one, by its heading."""
    answers = {
        "Still improving?": _improvement(snapshot, hypervolume),
        "Under way": _under_way(snapshot),
        "Saved by stopping": _savings(snapshot),
    }
    return {heading: answer for heading, answer in answers.items() if answer}


def _improvement(snapshot: Snapshot, hypervolume: Hypervolume | None) -> str:
    """Compare what the last quarter of the trials gained with the lead over a typical result."""
    if not snapshot.ranking:
        return ""
    has_ended = np.array([trial.state != "pending" for trial in snapshot.trials])
    if has_ended.sum() < _FEWEST_TRIALS:
        return "It is too early to say."
    if hypervolume:
        name, so_far = "hypervolume", hypervolume.shares[has_ended]
        lead = so_far[-1]
    else:
        merits = SIGNS[snapshot.direction] * snapshot.final_values
        merits = np.where(snapshot.flags(snapshot.ranking), merits, -np.inf)[has_ended]
        name, so_far = snapshot.objective, np.maximum.accumulate(merits)
        lead = so_far[-1] - np.median(merits[np.isfinite(merits)][:_FEWEST_TRIALS])
    recent = len(so_far) // 4
    if so_far[-1 - recent] == -np.inf:
        return f"Yes. The first result that counts came within the last {recent:,} trials."
    if not (gain := float(so_far[-1] - so_far[-1 - recent])):
        return f"No. The last {len(so_far) - 1 - so_far.argmax():,} trials have gained nothing."
    verdict = "Yes" if gain > _NEGLIGIBLE_SHARE * lead else "Hardly"
    return f"{verdict}. The last {recent:,} trials have gained {spelled(gain)} in {name}."


def _under_way(snapshot: Snapshot) -> str:
    pending = [trial for trial in snapshot.trials if trial.state == "pending"]
    running = [trial for trial in pending if trial.owner]
    named = [_with_progress(trial) for trial in running[:_MOST_NAMED]]
    named += [f"{len(running) - _MOST_NAMED:,} more"] if len(running) > _MOST_NAMED else []
    sentences = [f"Trial{'s' * (len(running) > 1)} {', '.join(named)}." if running else "Nothing."]
    if waiting := len(pending) - len(running):
        sentences.append(f"Cut off, and waiting to be trained again: {waiting:,}.")
    return " ".join(sentences) if snapshot.trials else ""


def _with_progress(trial: Trial) -> str:
    return f"{trial.number} (at step {trial.step})" if trial.step else str(trial.number)


def _savings(snapshot: Snapshot) -> str:
    """Take each stopped trial to have had as many steps ahead as a typical complete one has."""
    stopped = [trial for trial in snapshot.trials if trial.state == "stopped" and trial.step]
    lengths = [trial.step for trial in snapshot.trials if trial.state == "complete" and trial.step]
    if not (stopped and lengths):
        return ""
    left = [max(float(np.median(lengths)) - trial.step, 0) for trial in stopped]
    saved, spent = sum(left), sum(trial.step for trial in snapshot.trials)
    seconds = sum(
        (trial.seconds or 0) / trial.step * own for trial, own in zip(stopped, left, strict=True)
    )
    time = f", or {_duration(seconds)} of training" if seconds >= 1 else ""
    return (
        f"About {saved:,.0f} of {saved + spent:,.0f} steps ({saved / (saved + spent):.0%}){time}. "
        f"Trials that were stopped early: {len(stopped):,}."
    )


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} s"
