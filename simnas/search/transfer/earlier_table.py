"""Reading earlier results from a table with a column for each parameter and each metric."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from math import isfinite
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from simnas.algorithms.stoppers.lengths import LIKE_A_LENGTH
from simnas.search.dispatcher import Dispatcher
from simnas.search.results.reading import SECONDS, UNNAMED
from simnas.search.state.history import History
from simnas.spaces.base import Cell, Space
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.exports import marked_parameters, with_none_as_option
from simnas.tables.fields import Field, column_named, read_fields, require_numbers
from simnas.tables.reading import reading
from simnas.tables.sheet import Sheet
from simnas.tables.states import is_state, unfinished_rows

_MOST_LINES_NAMED, _MOST_REASONS = 8, 20
_OF_OUR_OWN_TABLE = {"last_report", "within_limits", "on_front", "worker", "error", UNNAMED}
_log = logging.getLogger("simnas")


class _Row(NamedTuple):
    line: int
    step: float | None
    metrics: dict[str, float]


def add_table(table: Any, renamed: Mapping[str, str], space: Space, dispatcher: Dispatcher) -> int:
    """Add each cell's result, warn of the rows that do not fit, and return how many are new."""
    with reading(table) as sheet:
        rows = _Rows(sheet, renamed, space, dispatcher.history)
        added = fitting = 0
        for cell, results in rows.final_results().items():
            names = [name for name in results[0].metrics if all(name in r.metrics for r in results)]
            metrics = {name: fmean(row.metrics[name] for row in results) for name in names}
            try:
                added += dispatcher.add(cell, metrics, None)
                fitting += 1
            except InputError as error:
                rows.misfits[str(error)] += [row.line for row in results]
        if not fitting:
            raise InputError(f"no row fits the search.{_listed(rows.misfits)}")
    for remark in rows.remarks:
        _log.warning("In the table of earlier results, %s", remark)
    if rows.misfits:
        count = sum(map(len, rows.misfits.values()))
        _log.warning("%s rows of earlier results do not fit.%s", count, _listed(rows.misfits))
    return added


def _listed(misfits: Mapping[str, list[int]]) -> str:
    text = ""
    for reason, lines in list(misfits.items())[:_MOST_REASONS]:
        named = ", ".join(map(str, lines[:_MOST_LINES_NAMED]))
        more = len(lines) - _MOST_LINES_NAMED
        text += f"\n  line {named}{f' and {more:,} more' if more > 0 else ''}: {reason}"
    more = sum(map(len, list(misfits.values())[_MOST_REASONS:]))
    return text + (f"\n  and {more:,} more rows" if more else "")


class _Rows:
    """A table's rows, by their cells."""

    def __init__(
        self, sheet: Sheet, renamed: Mapping[str, str], space: Space, history: History
    ) -> None:
        self._space, self._steps = space, history.steps
        self.misfits: dict[str, list[int]] = defaultdict(list)
        """The lines that do not fit, by the reason."""
        self.remarks = list(sheet.remarks)
        self._fields = fields = read_fields(sheet)
        self._names = {name: name for name in fields} | marked_parameters(fields)
        self._names |= {column_named(sheet, old): new for old, new in renamed.items()}
        self._parameters = self._parameter_columns()
        self._needed = self._needed_columns(history)
        for column in self._needed.values():
            require_numbers(sheet, fields[column])
        self._others = [
            name
            for name in fields
            if name not in {*self._parameters.values(), *self._needed.values()}
        ]
        self._states = [name for name in self._others if is_state(name, fields[name].column)]
        counters = [name for name in self._others if vocabulary.is_counter(name)]
        self._counter = next((name for name in counters if fields[name].is_numeric), None)
        self._check_other_choices()

    def final_results(self) -> dict[Cell, list[_Row]]:
        """Return each cell's rows that end a whole training. Several are repeats."""
        by_cell = self._by_cell()
        steps = [row.step for rows in by_cell.values() for row in rows if row.step is not None]
        longest, finals = max(steps, default=0), {}
        for cell, rows in by_cell.items():
            last = max(row.step or 0 for row in rows)
            rows = [row for row in rows if (row.step or 0) == last]
            # A parameter may set the length, and a counter from 0 ends one below that.
            named = cell.items() if isinstance(cell, Mapping) else ()
            own = [n for name, n in named if LIKE_A_LENGTH.search(name) and n in (last, last + 1)]
            length = longest if not self._steps or self._steps == longest + 1 else self._steps
            if own or self._states or rows[0].step is None or last >= length:
                finals[cell] = rows
            else:
                reason = f"its training ends at {self._counter} {last:g} of {length:g}"
                self.misfits[reason] += [row.line for row in rows]
        if repeated := sum(len(rows) > 1 for rows in finals.values()):
            self.remarks.append(
                f"the rows of one cell are averaged (cells with several: {repeated})"
            )
        return finals

    def _by_cell(self) -> dict[Cell, list[_Row]]:
        fields, by_cell = self._fields, defaultdict(list)
        values = {
            name: _values(with_none_as_option(fields[column], fields))
            for name, column in self._parameters.items()
        }
        numbers = {name: fields[column].numbers for name, column in self._metric_columns().items()}
        reasons = self._reasons_of_unfinished()
        lines = next(iter(fields.values())).column.lines.tolist()
        steps = _values(fields[self._counter]) if self._counter else [None] * len(lines)
        for row, line in enumerate(lines):
            metrics = {name: float(own[row]) for name, own in numbers.items() if isfinite(own[row])}
            try:
                cell = self._cell({name: own[row] for name, own in values.items()})
                if row in reasons:
                    raise InputError(reasons[row])
                if lacking := [name for name in self._needed if name not in metrics]:
                    raise InputError(f"it has no number for {self._needed[lacking[0]]}")
            except InputError as error:
                self.misfits[str(error.__context__ or error)].append(line)
            else:
                by_cell[cell].append(_Row(line, steps[row], metrics))
        return by_cell

    def _cell(self, values: dict[str, Any]) -> Cell:
        whole = self._space.unconstrained
        if not isinstance(whole, ParameterSpace) or list(values) == [""]:
            return self._space.cell(values[""])
        # Only a parameter without a column gets its default. A blank may be a lost value.
        defaults = {name: value for name, value in whole.defaults.items() if name not in values}
        given = {name: value for name, value in values.items() if value is not None}
        for name in values.keys() - given.keys():
            if "None" in getattr(whole.parameters[name], "labels", ()):
                given[name] = None
        return self._space.cell(defaults | given)

    def _column(self, *spellings: str) -> str | None:
        """Return the column that has one of those names, exactly or else in another case."""
        for simplified in (str, str.casefold):
            for spelling in spellings:
                found = [
                    c for c, name in self._names.items() if simplified(name) == simplified(spelling)
                ]
                if len(found) > 1:
                    raise InputError(f"both {found[0]} and {found[1]} are {spelling}; remove one")
                if found:
                    return found[0]
        return None

    def _parameter_columns(self) -> dict[str, str]:
        """Return each parameter's column, or else under "" the one that holds whole cells."""
        whole = self._space.unconstrained
        parameters = whole.parameters if isinstance(whole, ParameterSpace) else {}
        columns = {name: self._column(f"parameter_{name}", name) for name in parameters}
        if not any(columns.values()):
            of_cells = (
                c for c, name in self._names.items() if vocabulary.role_of(name) == "architecture"
            )
            if column := next(of_cells, None):
                return {"": column}
        defaults = whole.defaults if isinstance(whole, ParameterSpace) else {}
        for name in [name for name, column in columns.items() if not column]:
            if name not in defaults and not parameters[name].when:
                raise self._no_column(name)
            if name in defaults and parameters[name].size != 1:
                self.remarks.append(f"{name} has no column, so every row gets its default")
        if not parameters:
            raise self._no_column("cell")
        return {name: column for name, column in columns.items() if column}

    def _needed_columns(self, history: History) -> dict[str, str]:
        """Return the column of each objective and limited metric that the search cannot compute."""
        columns = {}
        for name in history.criteria.names:
            if name in history.criteria.known:
                continue
            is_lone = [name] == list(history.objectives)
            column = self._column(f"metric_{name}", name) or (is_lone and self._column(UNNAMED))
            column = column or (name == SECONDS and vocabulary.seconds_among(self._fields))
            if not column:
                raise self._no_column(name)
            columns[name] = column
        return columns

    def _metric_columns(self) -> dict[str, str]:
        numeric = [
            name
            for name in self._others
            if self._fields[name].is_numeric
            and name != self._counter
            and name not in _OF_OUR_OWN_TABLE
        ]
        seconds = vocabulary.seconds_among(numeric)
        kept = {SECONDS if name == seconds else name: name for name in numeric}
        return {
            name: c for name, c in kept.items() if not vocabulary.is_record(c) or c == seconds
        } | self._needed

    def _reasons_of_unfinished(self) -> dict[int, str]:
        reasons = {}
        for name in self._states:
            column = self._fields[name].column
            for row in np.flatnonzero(unfinished_rows(column)).tolist():
                reasons[row] = f"its {name} is {column.texts[column.codes[row]] or 'empty'}"
        return reasons

    def _check_other_choices(self) -> None:
        marked = marked_parameters(self._fields)
        varied = [
            name
            for name in self._others
            if (name in marked or vocabulary.is_choice(name)) and len(self._fields[name].values) > 1
        ]
        if varied:
            self.remarks.append(
                f"the space lacks {', '.join(varied)}, whose effect counts as noise"
            )

    def _no_column(self, name: str) -> InputError:
        return InputError(
            f"it has no column {name}, but only {', '.join(self._fields)}. Rename one, or in "
            f'Python pass columns={{"its name": "{name}"}}'
        )


def _values(field: Field) -> list[Any]:
    options = field.options()
    return [options[code] for code in field.codes.tolist()]
