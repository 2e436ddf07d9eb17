"""Arranges a table's rows by cell, repeat and step, and works out each cell's means and rank."""

from collections.abc import Mapping

import numpy as np

from simnas.benchmarks.columnar.roles import Roles
from simnas.benchmarks.table import ranks_of
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.fields import Field, combined

_DIGITS = 12  # Means that agree in so many digits are a tie.


def arrange(fields: Mapping[str, Field], roles: Roles, indices: Ints, sign: int) -> Arrays:
    """Return the arrays of a table's scores, given the index of each row's cell.

    `points` has a row of metrics for each of the table's rows, and `steps` its step. The curve of
    training t is the points from `curve_starts[t]` up to `curve_starts[t + 1]`. Without a step, it
    is one point. The trainings of cell i are those from `starts[i]` up to `starts[i + 1]`. `means`
    holds the mean metrics at the ends of each cell's curves, and `ranks` its rank by them.
    """
    if roles.step:
        order, firsts = _curves(fields, roles, indices, fields[roles.step])
        steps = fields[roles.step].numbers[order]
    else:
        keys = combined([fields[name] for name in roles.repeats], indices)
        order, firsts = np.argsort(keys, kind="stable"), np.arange(len(indices))
        steps = np.ones(len(indices))
    points = np.column_stack([fields[name].numbers[order] for name in roles.metrics])
    objective = roles.metrics.index(roles.objective)
    points[np.isinf(points[:, objective]), objective] = np.nan
    curve_starts = np.append(firsts, len(points))
    starts = np.append(0, np.cumsum(np.bincount(indices[order[firsts]])))
    means = _means(points[curve_starts[1:] - 1], starts)
    return {
        "points": points,
        "steps": steps,
        "curve_starts": curve_starts,
        "starts": starts,
        "means": means,
        "ranks": ranks_at_any_scale(sign * means[:, objective]),
    }


def _curves(
    fields: Mapping[str, Field], roles: Roles, indices: Ints, step: Field
) -> tuple[Ints, Ints]:
    """Return the order of the rows, and where in it each training starts.

    If a cell has a step twice, a label such as a trial's number may still tell its curves apart.
    """
    lines = step.column.lines
    if step.blanks.any():
        raise InputError(f"line {lines[step.blanks.argmax()]} has no {step.name}; fill it in")
    repeats = [fields[name] for name in roles.repeats]
    labels = [fields[name] for name in roles.unused if vocabulary.is_record(name)]
    labels = [label for label in labels if 2 * len(label.values) <= len(indices)]
    for keys in (repeats, *([*repeats, label] for label in labels)):
        trainings = combined(keys, indices)
        order = np.argsort(combined([step], trainings), kind="stable")
        goes_on = np.diff(trainings[order]) == 0
        is_twice = goes_on & (np.diff(step.codes[order]) == 0)
        if not is_twice.any():
            return order, np.flatnonzero(np.append(True, ~goes_on))
    first, second = lines[order[is_twice.argmax() :][:2]]
    raise InputError(
        f"lines {first} and {second} have the same choices and {step.name}. Tell them apart with a "
        "column named seed, or name all choices with --choices (choices= in Python)"
    )


def _means(ends: Floats, starts: Ints) -> Floats:
    """Return each cell's mean of the finite values of each metric, or NaN if there are none."""
    is_known = np.isfinite(ends)
    counts = np.add.reduceat(is_known.astype(np.int64), starts[:-1])
    sums = np.add.reduceat(np.where(is_known, ends, 0), starts[:-1])
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def ranks_at_any_scale(merits: Floats) -> Floats:
    """Rank merits of any scale. `ranks_of` alone would take all tiny losses for a tie."""
    fractions, powers = np.frexp(merits)
    _, order = np.unique(np.ldexp(fractions.round(_DIGITS), powers), return_inverse=True)
    return ranks_of(np.where(np.isnan(merits), np.nan, order))


def is_running_time(arrays: Arrays, metric: int) -> bool:
    """Say whether a metric can be the time since a training began, which never runs backwards."""
    seconds = arrays["points"][:, metric]
    falls = np.diff(seconds) < 0
    falls[arrays["curve_starts"][1:-1] - 1] = False
    is_impossible = falls.any() or (seconds < 0).any() or np.isinf(seconds).any()
    return bool(np.isfinite(seconds).any() and not is_impossible)
