"""The cells of a `CategoricalSpace`, and the checked layout of choices that they share."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from simnas.spaces.options import is_pair_of_numbers, label_of, two_spellings, unshared
from simnas.support.errors import InputError, excerpt

MAX_OPTIONS = 100_000  # of all choices together


class Layout(NamedTuple):
    """The name, labels and options of each choice. All cells of a space share one layout."""

    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    options: tuple[tuple[Any, ...], ...]
    places: dict[str, int]
    """The position of each name."""

    def reads_like(self, other: "Layout") -> bool:
        """Compare by names and labels alone, since options need not be comparable."""
        return self.names == other.names and self.labels == other.labels


class Choices(Mapping[str, Any]):
    """A cell: a read-only mapping from each name to the option picked for it.

    An option that is a list, or another small container, is a new copy at every look-up.
    """

    __slots__ = ("_hash", "layout", "picks")

    def __init__(self, layout: Layout, picks: tuple[int, ...]) -> None:
        self.layout, self.picks, self._hash = layout, picks, hash(picks)

    def __getitem__(self, name: str) -> Any:
        at = self.layout.places[name]
        return unshared(self.layout.options[at][self.picks[at]])

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout.names)

    def __len__(self) -> int:
        return len(self.picks)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Choices):
            return super().__eq__(other)
        return self.picks == other.picks and self.layout.reads_like(other.layout)

    def __hash__(self) -> int:
        return self._hash

    @property
    def labels(self) -> list[str]:
        """The label of the option picked for each choice."""
        return [labels[pick] for labels, pick in zip(self.layout.labels, self.picks, strict=True)]

    def __str__(self) -> str:
        return shlex.join(map("{}={}".format, self.layout.names, self.labels))

    def __repr__(self) -> str:
        return f"<cell {self}>"


def layout_of(choices: Mapping[str, Iterable[Any]]) -> Layout:
    """Check the user's choices, and label their options."""
    if not isinstance(choices, Mapping) or not choices:
        raise InputError('give the choices as a dict, like {"depth": [1, 2, 3]}')
    all_labels, all_options = [], []
    room = MAX_OPTIONS
    for name, given in choices.items():
        if not isinstance(name, str) or not name or "=" in name:
            raise InputError(f"a choice's name is text without '=', not {excerpt(name)}")
        if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
            raise InputError(f"give the options of {name} as a list, which has a fixed order")
        if is_pair_of_numbers(given):
            raise InputError(f"{name}: {given} is ambiguous; {two_spellings(given)}")
        options = tuple(map(unshared, islice(given, room + 1)))  # `given` may be endless.
        room -= len(options)
        if room < 0:
            raise InputError(f"a space may have {MAX_OPTIONS:,} options in all; give {name} fewer")
        labels = tuple(map(label_of, options))
        if not labels or len(set(labels)) < len(labels):
            raise InputError(f"{name} needs one option or more, and no two that read the same")
        # A memory address differs between processes, so a journal could not find it again.
        if any(" at 0x" in label for label in labels):
            raise InputError(f"an option of {name} has no lasting name; use names as the options")
        all_labels.append(labels)
        all_options.append(options)
    places = {name: at for at, name in enumerate(choices)}
    return Layout(tuple(choices), tuple(all_labels), tuple(all_options), places)
