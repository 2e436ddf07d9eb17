"""Counts the cells of a space with conditions, without listing them."""

from collections import Counter
from collections.abc import Sequence

from simnas.spaces.parameters.conditions import Conditions
from simnas.spaces.parameters.parameter import Parameter

_MOST_BRANCHES = 10_000


def count_cells(parameters: Sequence[Parameter], conditions: Conditions) -> int | None:
    """Return the number of cells, or None if it is unknown. Parents must come first.

    It goes through the parameters, and keeps count of the ways to set those so far. All that
    matters of one way is its *branch*: the set of later parameters that it has switched off.
    """
    dependants: list[dict[int, frozenset[int]]] = [{} for _ in parameters]
    for child in range(len(parameters)):
        for parent, allowed in conditions.of(child).items():
            dependants[parent][child] = allowed
    ways: Counter[frozenset[int]] = Counter([frozenset()])
    for at, parameter in enumerate(parameters):
        if parameter.size is None or len(ways) > _MOST_BRANCHES:
            return None
        needs = dependants[at]
        named = frozenset().union(*needs.values())
        switched_off = Counter(
            frozenset(child for child, allowed in needs.items() if pick not in allowed)
            for pick in named
        )
        if parameter.size > len(named):
            switched_off[frozenset(needs)] += parameter.size - len(named)
        earlier, ways = ways, Counter()
        for branch, count in earlier.items():
            outcomes = {frozenset(needs): 1} if at in branch else switched_off
            for children, values in outcomes.items():
                ways[(branch | children) - {at}] += count * values
    return ways.total()
