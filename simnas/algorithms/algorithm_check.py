"""`check_algorithm`: short searches that try the rules which every algorithm must keep."""

import random
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import isfinite, nan
from typing import Any

import numpy as np

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.algorithms.catalogue import Method, MethodSpec, choose_settings, make_algorithm, method
from simnas.algorithms.result import Result
from simnas.algorithms.settings import Settings
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.spaces.categorical import CategoricalSpace
from simnas.support.errors import ContractError, InputError
from simnas.support.users_code import describe_error

_PENDING_AT_ONCE = 4
_WARM_CELLS = 5
_SECONDS_OF_A_TRAINING = 1000.0


def check_algorithm(
    algorithm: MethodSpec,
    space: Space | str | None = None,
    *,
    queries: int = 60,
    settings: str | Mapping[str, Any] | None = None,
    **changes: Any,
) -> None:
    """Raise a `ContractError` if the algorithm breaks a rule that searches rely on.

    Args:
        algorithm: A class, a name or a text such as "mine.py:Mine", as for `Search`.
        space: The space to search, with made-up values. By default two are searched, and one of
            them is so small that its cells run out.
        queries: The length of each search. It should reach beyond the algorithm's random start.
        settings: As for `Search`.
        **changes: Changes to the settings, by name.
    """
    if not (isinstance(queries, int) and queries >= 1):
        raise InputError(f"queries is a whole number from 1, not {queries!r}")
    record = method(algorithm)
    for searched in _usual_spaces() if space is None else [get_space(space)]:
        chosen = choose_settings(record, searched, settings, changes)
        _Rehearsal(record, searched, chosen, queries).check()


def _usual_spaces() -> list[Space]:
    wide = {"depth": range(1, 9), "width": [16, 32, 64, 128], "kernel": [1, 3, 5, 7]}
    return [
        CategoricalSpace({**wide, "act": ["relu", "gelu", "tanh"], "norm": [True, False]}),
        CategoricalSpace({"depth": [1, 2, 3, 4], "act": ["relu", "gelu", "tanh"]}),
    ]


def _made_up_merit(cell: Cell) -> float:
    return zlib.crc32(str(cell).encode()) / 2**32


def _failing_often(cell: Cell) -> float:
    return nan if zlib.adler32(str(cell).encode()) % 3 == 0 else _made_up_merit(cell)


def _global_generators() -> object:
    return random.getstate(), repr(np.random.get_state(legacy=True))  # noqa: NPY002


class _Rehearsal:
    """The searches of one method on one space."""

    def __init__(self, record: Method, space: Space, settings: Settings, queries: int) -> None:
        self._record, self._space, self._settings, self._queries = record, space, settings, queries

    def check(self) -> None:
        is_small = self._space.size is not None and self._space.size < self._queries
        with self._rule("it must end cleanly when cells run out" if is_small else "it must search"):
            before = _global_generators()
            cells = self._search(_made_up_merit)
        with self._rule("it must leave the global generators alone"):
            if _global_generators() != before:
                raise ContractError("draw from self.rng, and not from random or np.random")
        with self._rule("the same seed must give the same cells"):
            if self._search(_made_up_merit) != cells:
                raise ContractError("draw only from self.rng, and keep no state in the class")
        with self._rule("it must go on after failed trainings, whose merit is -inf"):
            self._search(_failing_often)
            self._search(lambda cell: nan)
        with self._rule("while cells are pending, it must choose a new one or raise Waiting"):
            self._search(_made_up_merit, at_once=_PENDING_AT_ONCE)
        with self._rule("it must take in results of cells that it did not choose"):
            self._search(_made_up_merit, warm_cells=cells[-_WARM_CELLS:])

    @contextmanager
    def _rule(self, rule: str) -> Iterator[None]:
        """Report whatever goes wrong in the block as a breach of that rule."""
        breach = f"{self._record.label} breaks a rule on {self._space!r}: {rule}"
        try:
            yield
        except (ContractError, InputError) as error:
            raise ContractError(f"{breach}; {error}") from None
        except Exception as error:
            raise ContractError(f"{breach}; mend this {describe_error(error)}") from error

    def _search(
        self,
        merit_of: Callable[[Cell], float],
        at_once: int = 1,
        warm_cells: list[Cell] | None = None,
    ) -> list[Cell]:
        """Return the cells of one search, in which up to `at_once` are pending."""
        algorithm = make_algorithm(self._record, self._space, 0, self._settings)
        cells = list(warm_cells or [])
        for cell in cells:
            _teach(algorithm, cell, merit_of(cell))
        while len(cells) < self._queries and (batch := _proposals(algorithm, at_once)):
            cells += batch
            if len(set(cells)) < len(cells):
                raise ContractError("it proposed a cell twice, so override choose and not propose")
            for cell in reversed(batch):
                _teach(algorithm, cell, merit_of(cell))
        if not all(map(isfinite, algorithm.predictions().values())):
            raise ContractError("its predictions must be finite, so leave failed cells out of them")
        algorithm.close()
        return cells


def _proposals(algorithm: Algorithm, count: int) -> list[Cell]:
    """Return up to `count` proposals, and none only if the search has ended."""
    cells: list[Cell] = []
    try:
        while len(cells) < count:
            cells.append(algorithm.propose())
    except Exhausted:
        pass
    except Waiting:
        if not cells:
            raise ContractError("raise Waiting only while self.pending holds a cell") from None
    return cells


def _teach(algorithm: Algorithm, cell: Cell, merit: float) -> None:
    algorithm.learn(cell, Result.of(merit, _SECONDS_OF_A_TRAINING))
    if cell in algorithm.pending or cell not in algorithm.values:
        raise ContractError("its learn must call super().learn(cell, result)")
