"""SuBO, the default search. It is ours, and not the paper's.

`search` is the algorithm, and `start` chooses its first cells. `survey` describes cells before any
training. `promise` says what a candidate is worth, from its expected `improvement`, or with several
objectives its `front_gain`. `polish` finds good numbers for a candidate with ranges.
"""

from simnas.algorithms.subo.search import SuBO

__all__ = ["SuBO"]
