"""SuBO, the default search. It is ours, and not the paper's.

`search` is the algorithm, and `initial_design` chooses its first cells. `features` describes cells
before any training. The `acquisition` function says what a candidate is worth, from its expected
improvement of the best value or of the `hypervolume`. `optimisation` maximises it over ranges.
"""

from simnas.algorithms.subo.search import SuBO

__all__ = ["SuBO"]
