"""SuBO, the default search. It is ours, and not the paper's.

`search` is the algorithm, and `start` chooses its first cells. `promise` says what a candidate is
worth, from its expected `improvement`. `polish` finds good numbers for a candidate with ranges.
"""

from simnas.algorithms.subo.search import SuBO

__all__ = ["SuBO"]
