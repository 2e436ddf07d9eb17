"""Finds the cells that pass a user's test when too few do for random draws to meet them.

A test mostly refuses a cell after reading only some of its values, and would then refuse every cell
with the same ones. So it is shown a probe that makes each value up when it is first read, and only
those values are varied. This is the search of Korat (Boyapati, Khurshid and Marinov, 2002). A
*pattern* is what a test that passed had read: the index of the value of each of those names.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Never

Pattern = dict[str, int]

_MOST_PROBES = 500_000


class Domain(NamedTuple):
    """The values of one name in a space whose cells are mappings."""

    size: int
    value_at: Callable[[int], Any]
    when: Mapping[str, frozenset[int]] = {}
    """The indices that other names must have for this one to be in a cell."""


class _Opaque(BaseException):
    """The test wants what a probe cannot give. A user's `except Exception` must not catch this."""


class _Probe(Mapping[str, Any]):
    """Stands in for a cell. A name that is read for the first time joins the pattern at index 0."""

    def __init__(self, domains: Mapping[str, Domain], pattern: Pattern) -> None:
        self._domains, self._pattern = domains, pattern

    def _is_active(self, name: str) -> bool:
        when = self._domains[name].when.items()
        return all(self._is_active(other) and self._index(other) in some for other, some in when)

    def _index(self, name: str) -> int:
        if not self._domains[name].size:
            raise _Opaque
        return self._pattern.setdefault(name, 0)

    def __getitem__(self, name: str) -> Any:
        if not self._is_active(name):
            raise KeyError(name)
        return self._domains[name].value_at(self._index(name))

    def __iter__(self) -> Iterator[str]:
        return filter(self._is_active, self._domains)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _refuse(self, *_: object) -> Never:
        raise _Opaque

    __getattr__ = __hash__ = __eq__ = __repr__ = _refuse


def feasible_patterns(
    domains: Mapping[str, Domain], feasible: Callable[[Any], object]
) -> list[Pattern] | None:
    """Return patterns such that a cell passes the test if and only if it fits one of them.

    The result is None if that takes too long, or if the test reads a name whose `size` is 0.
    """
    found = []
    pattern: Pattern = {}
    for _ in range(_MOST_PROBES):
        try:
            if feasible(_Probe(domains, pattern)):
                found.append(dict(pattern))
        except _Opaque:
            return None
        # The value read last moves on. If it has no next one, the one before it does.
        while pattern:
            name, index = pattern.popitem()
            if index + 1 < domains[name].size:
                pattern[name] = index + 1
                break
        else:
            return found
    return None
