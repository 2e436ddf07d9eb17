"""Works out when a parameter exists, from the trials that had it and those that did not."""

from collections.abc import Mapping, Sequence

from simnas.search.optuna_sampler.axes import Axis, Condition, OptionAxis, Positions


def is_met(condition: Condition, positions: Positions) -> bool:
    """Return whether the parameters that a condition names exist, at positions that it allows."""
    return all(positions.get(name) in allowed for name, allowed in condition.items())


def learn_condition(
    parents: Mapping[str, Axis], present: Sequence[Positions], absent: Sequence[Positions]
) -> Condition | None:
    """Return a short condition that tells the two sets of trials apart, or None if there is none.

    A position that no trial speaks against is allowed, so the search has a value ready for it.

    Args:
        parents: The axes, all of whole positions, on which the condition may rest.
        present: The trials that had the parameter.
        absent: The complete trials that lacked it.
    """
    if not absent:
        return {}
    clauses = [
        {name: _allowed(name, axis, present, absent)}
        for name, axis in parents.items()
        if present and all(name in trial for trial in present)
    ]
    condition: Condition = {}
    while absent:
        left_by = [[trial for trial in absent if is_met(clause, trial)] for clause in clauses]
        if all(len(left) == len(absent) for left in left_by):
            return None
        clause, absent = min(zip(clauses, left_by, strict=True), key=lambda pair: len(pair[1]))
        condition |= clause
    return condition


def _allowed(
    name: str, axis: Axis, present: Sequence[Positions], absent: Sequence[Positions]
) -> list[int]:
    """Return the positions of one parent at which the parameter may exist."""
    seen_with = {trial[name] for trial in present}
    only_without = {trial[name] for trial in absent if name in trial} - seen_with
    positions = axis.whole_positions or ()
    if isinstance(axis, OptionAxis):
        return [position for position in positions if position not in only_without]
    # A number acts through thresholds, as a count of layers does. Any set of its values would
    # fit a few trials by chance.
    lowest, highest = min(seen_with), max(seen_with)
    below = max((each for each in only_without if each < lowest), default=-float("inf"))
    above = min((each for each in only_without if each > highest), default=float("inf"))
    return [position for position in positions if below < position < above]
