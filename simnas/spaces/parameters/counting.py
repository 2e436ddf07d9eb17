"""Counts the cells of a space with conditions, without listing them."""

from collections import Counter
from collections.abc import Mapping

from simnas.spaces.parameters.conditions import Condition
from simnas.spaces.parameters.parameter import Parameter, State

_MOST_BRANCHES = 10_000


def count_cells(
    parameters: Mapping[str, Parameter], conditions: Mapping[str, Condition]
) -> int | None:
    """Return the number of cells, or None if it is unknown. Parents must come first.

    It goes through the parameters, and keeps count of the ways to set those so far. All that
    matters of one way is its *branch*: the set of later parameters that it has switched off.
    """
    dependants: dict[str, dict[str, frozenset[State]]] = {name: {} for name in parameters}
    for child, condition in conditions.items():
        for parent, allowed in condition.items():
            dependants[parent][child] = allowed
    ways: Counter[frozenset[str]] = Counter([frozenset()])
    for name, parameter in parameters.items():
        if parameter.size is None or len(ways) > _MOST_BRANCHES:
            return None
        needs = dependants[name]
        named = frozenset().union(*needs.values())
        switched_off = Counter(
            frozenset(child for child, allowed in needs.items() if state not in allowed)
            for state in named
        )
        if parameter.size > len(named):
            switched_off[frozenset(needs)] += parameter.size - len(named)
        earlier, ways = ways, Counter()
        for branch, count in earlier.items():
            outcomes = {frozenset(needs): 1} if name in branch else switched_off
            for children, values in outcomes.items():
                ways[(branch | children) - {name}] += count * values
    return ways.total()
