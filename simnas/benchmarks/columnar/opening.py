"""`load_table`: any table of trainings, from a file or a DataFrame, as a benchmark."""

import hashlib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simnas.benchmarks.base import Benchmark, Source, as_loaded
from simnas.benchmarks.columnar import validation
from simnas.benchmarks.columnar.benchmark import ColumnarTable, Description
from simnas.benchmarks.columnar.fronts import front_arrays, qualifying
from simnas.benchmarks.columnar.placing import columns_for, packed, place_rows
from simnas.benchmarks.columnar.roles import (
    Roles,
    assign_roles,
    refuse_further_choices,
    with_metrics,
)
from simnas.benchmarks.columnar.trainings import arrange, is_running_time, ranks_at_any_scale
from simnas.benchmarks.columnar.unfinished import WITH_OPTIONS, refuse_unfinished_runs
from simnas.benchmarks.conversion import Converted, shared
from simnas.benchmarks.nats.archives import is_nats
from simnas.benchmarks.nats.scores import Scores, read_scores
from simnas.spaces import get_space
from simnas.spaces.base import Space
from simnas.support.aims import MOST_OBJECTIVES, SIGNS, Limit, checked_limits
from simnas.support.arrays import Floats
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError, check_seed
from simnas.tables import vocabulary
from simnas.tables.exports import marked_parameters, with_none_as_option
from simnas.tables.fields import (
    Field,
    column_named,
    read_fields,
    require_numbers,
    rows_where,
)
from simnas.tables.reading import reading
from simnas.tables.sheet import Sheet

_SUFFIXES = (".gz", ".csv", ".tsv", ".txt")
_TOPOLOGY = "201"  # This is the space of NATS-Bench's topologies.


class _Request(NamedTuple):
    """What the user says about a table."""

    minimize: Sequence[str]
    maximize: Sequence[str]
    limits: Mapping[str, Limit]
    choices: Sequence[str] | None
    step: str | None
    where: Mapping[str, Any]
    space: Space | None


def load_table(
    data: Any,
    *,
    minimize: str | Sequence[str] | None = None,
    maximize: str | Sequence[str] | None = None,
    limits: Mapping[str, Limit] | None = None,
    choices: Sequence[str] | None = None,
    step: str | None = None,
    where: Mapping[str, Any] | None = None,
    space: Space | Mapping[str, Any] | str | int | None = None,
    dataset: str | None = None,
    seed: int | None = None,
    noise_free: bool = False,
) -> Benchmark:
    """Return a table of trainings as a benchmark. Its `source.reading` says how it was read.

    Args:
        data: The path of a CSV file, which may be gzipped, or a DataFrame. It may also be the path
            of NATS-Bench's folder, tar or single file, or a `nats_bench` object.
        minimize: The column that searches minimise, or a list of them. A blank or infinite value
            is a failure.
        maximize: The same for maximising. With several objectives, these come first.
        limits: The lowest and highest value of any metrics, such as {"params": (None, 2e6)}.
        choices: The columns that make a cell. By default they are those that an export marks, or
            else those left of the objective that are not named like a metric or a record.
        step: The column along which a training has several rows, by default one like "epoch".
        where: Keeps only the rows with these values, such as {"task": "heart"}.
        space: A space, or a built-in one's name, whose cells the rows are. By default the space
            is made from the choices.
        dataset: Which of NATS-Bench's data sets to read.
        seed: Fixes which repeats the queries draw.
        noise_free: Whether a query gives the mean of a cell's repeats, and not one of them.
    """
    if seed is not None:
        check_seed(seed)
    if not isinstance(where, Mapping | None):
        raise InputError('give where as a dict, like {"task": "heart"}')
    if isinstance(choices, str):
        choices = choices.split(",")
    given = None if space is None else get_space(space)
    objectives = _listed(minimize), _listed(maximize)
    if sum(map(len, objectives)) > MOST_OBJECTIVES:
        raise InputError(f"give up to {MOST_OBJECTIVES} objectives, and put limits on the others")
    request = _Request(*objectives, checked_limits(limits), choices, step, where or {}, given)
    if is_nats(data):
        scores = read_scores(data, dataset, request.where.get("epochs"))
        name = "nats-topology" if scores.is_topology else "nats-size"
        request = _completed_for_nats(request, scores)
        with reading(scores.frame, label=scores.label) as sheet:
            converted = _convert(sheet, name, scores.label, request)
    else:
        with reading(data) as sheet:
            if dataset is not None:
                raise InputError("a table has no data sets to choose from; pick rows with where")
            converted = _convert(sheet, *_name_and_label(data), request)
    # A built-in space goes to workers by its name.
    by_name = request.space is not None and not isinstance(space, Space | Mapping)
    table = ColumnarTable(converted, str(space or _TOPOLOGY) if by_name else request.space)
    return as_loaded(table, data, seed, noise_free)


def _listed(columns: str | Sequence[str] | None) -> list[str]:
    if columns is None:
        return []
    return list(columns) if isinstance(columns, list | tuple) else [str(columns)]


def _completed_for_nats(request: _Request, scores: Scores) -> _Request:
    """Add to a request what we know of NATS-Bench's form. Its epochs are picked already."""
    if not (request.minimize or request.maximize):
        request = request._replace(maximize=["valid_acc"])
    if request.choices is None:
        request = request._replace(choices=scores.choices)
    if request.space is None and scores.is_topology:
        request = request._replace(space=get_space(_TOPOLOGY))
    where = {name: value for name, value in request.where.items() if name != "epochs"}
    return request._replace(where=where)


def _name_and_label(data: Any) -> tuple[str, str]:
    """Return a table's name in a comparison, and what outputs call its source."""
    if not isinstance(data, str | PathLike):
        return "table", "a table"
    path = Path(data)
    while path.suffix.lower() in _SUFFIXES:
        path = path.with_suffix("")
    return path.name, f"the table {path.name}"


def _convert(sheet: Sheet, name: str, label: str, request: _Request) -> Converted:
    objectives = _objectives(sheet, request)
    limits = {column_named(sheet, column): ends for column, ends in request.limits.items()}
    if len(limits) < len(request.limits):
        raise InputError("the limits spell one column in two ways; spell it as the table does")
    (objective, direction), *further = objectives.items()
    where = {column_named(sheet, column): value for column, value in request.where.items()}
    sheet = rows_where(sheet, where)
    fields = read_fields(sheet)
    roles = _roles(sheet, fields, list(objectives), list(limits), request)
    refuse_unfinished_runs(fields, roles, WITH_OPTIONS, step_is_given=request.step is not None)
    if request.space is None:
        fields |= {name: with_none_as_option(fields[name], fields) for name in roles.choices}
    placed = place_rows([fields[choice] for choice in roles.choices], request.space)
    arrays = {**placed.arrays, **arrange(fields, roles, placed.places, SIGNS[direction])}
    if np.isnan(arrays["means"][:, roles.metrics.index(roles.objective)]).all():
        raise InputError(f"no training has a finite {roles.objective}; name another column")
    qualifiers = ""
    if further or limits:
        ranked, qualifiers = _ranked_within_limits(arrays["means"], roles, objectives, limits)
        arrays.update(ranked)

    test = vocabulary.counterpart_on_test(roles.objective, roles.metrics)
    seconds = vocabulary.seconds_among(roles.metrics)
    if seconds and not is_running_time(arrays, roles.metrics.index(seconds)):
        seconds = None
    scored = [roles.metrics.index(n) if n else None for n in (roles.objective, test, seconds)]
    identity = request.space.identity if request.space else None
    picked = "".join(f", {column}={value}" for column, value in where.items())
    facts = [roles.metrics, scored, direction, identity]
    if further or limits:
        facts += [further, limits]
    understood = _description_of_roles(roles, list(objectives), test, seconds, arrays)
    source = Source(
        label=label + picked,
        digest=_digest(arrays, facts),
        has_test=test is not None,
        has_seconds=seconds is not None,
        warning="; ".join(f"{name}: {remark}" for remark in sheet.remarks),
        objective=objective,
        direction=direction,
        reading=understood + qualifiers,
        further=tuple(further),
        bounds=tuple((column, *ends) for column, ends in limits.items()),
    )
    arrays["description"] = packed(Description(name, roles.metrics, scored))
    return shared(source, arrays)


def _objectives(sheet: Sheet, request: _Request) -> dict[str, str]:
    """Return the direction of each objective, by the table's spelling of its name."""
    objectives: dict[str, str] = {}
    for direction in SIGNS:
        for column in getattr(request, direction):
            if (name := column_named(sheet, column)) in objectives:
                raise InputError(f"{name} is named twice as an objective; name it once")
            objectives[name] = direction
    if not objectives:
        raise InputError(
            "name one column to --minimize or to --maximize (minimize= or maximize= in Python), "
            f"from {', '.join(sheet.columns)}"
        )
    return objectives


def _ranked_within_limits(
    table: Floats, roles: Roles, objectives: Mapping[str, str], limits: Mapping[str, Limit]
) -> tuple[Arrays, str]:
    """Return the ranks among the cells that qualify, any front's arrays, and what to tell of it."""
    means = dict(zip(roles.metrics, table.T, strict=True))
    qualifies = qualifying(means, list(objectives), limits)
    merits = np.column_stack([SIGNS[way] * means[name] for name, way in objectives.items()])
    arrays = {"ranks": ranks_at_any_scale(np.where(qualifies, merits[:, 0], np.nan))}
    sentences = ""
    if limits or not qualifies.all():
        condition = "are within the limits" if limits else "have every objective"
        sentences += f" {qualifies.sum():,} cells ({qualifies.mean():.1%}) {condition}."
    if len(objectives) > 1:
        arrays.update(front_arrays(merits, qualifies))
        sentences += f" The true front has {len(arrays['front']):,} points."
    return arrays, sentences


def _roles(
    sheet: Sheet,
    fields: Mapping[str, Field],
    objectives: list[str],
    limited: list[str],
    request: _Request,
) -> Roles:
    """Decide what each column is, and refuse faulty rows that would mislead that decision."""
    aims = objectives + limited
    step = None if request.step is None else column_named(sheet, request.step)
    choices = None
    if request.choices is not None:
        choices = [column_named(sheet, choice) for choice in request.choices]
        if not choices:
            raise InputError(f"name one choice or more, from {', '.join(fields)}")
    texts = [name for name, field in fields.items() if not field.is_numeric]
    validation.refuse_totals(sheet, texts)
    for name in aims:
        require_numbers(sheet, fields[name])
    known_choices = [*(choices or ()), *marked_parameters(fields)]
    for name in texts:
        if name not in known_choices and not vocabulary.is_record(name):
            validation.refuse_stray_words(fields[name].column)

    if choices is None and request.space is not None:
        choices = columns_for(request.space, fields)
    fixed = [column_named(sheet, column) for column in request.where]
    roles = with_metrics(assign_roles(fields, objectives, choices, step, fixed), aims[1:])
    if request.choices is None and request.space is not None:
        refuse_further_choices(fields, roles, objectives)
    for name in roles.choices:
        validation.refuse_failed_formulas(fields[name].column)
        if request.space is None and isinstance(fields[name].values[0], str):
            validation.refuse_mixed_spellings(fields[name].column)
    return roles


def _digest(arrays: Arrays, facts: list[Any]) -> str:
    """Return a digest of the cells and their scores, wherever the table came from."""
    digest = hashlib.sha256(repr(facts).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _description_of_roles(
    roles: Roles, objectives: list[str], test: str | None, seconds: str | None, arrays: Arrays
) -> str:
    """Return the sentence that tells the user how the table was understood."""
    ends = arrays["points"][arrays["curve_starts"][1:] - 1, roles.metrics.index(roles.objective)]
    cells, failed = len(arrays["means"]), np.count_nonzero(np.isnan(ends))
    unmarked = ["rows with the same choices"] if len(ends) > cells else []
    columns: dict[str, Sequence[str | None]] = {
        "choices": roles.choices,
        "repeats": roles.repeats or unmarked,
        "step": [roles.step],
        "objectives" if len(objectives) > 1 else "objective": objectives,
        "test": [test],
        "seconds": [seconds],
        "other metrics": [m for m in roles.metrics if m not in (*objectives, test, seconds)],
        "not used": roles.unused,
    }
    listed = {role: ", ".join(filter(None, names)) for role, names in columns.items()}
    clauses = "; ".join(f"{role}: {names}" for role, names in listed.items() if names)
    counts = f"{cells:,} cells and {len(ends):,} trainings, of which {failed:,} failed"
    return f"It has {counts}; {clauses}."
