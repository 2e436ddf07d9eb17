"""SuBO, the default search. It is ours, and not the paper's.

`search` is the algorithm, and `initial_design` chooses its first cells. `features` describes cells
before any training. The `acquisition` function says what each of the `candidates` is worth, from
its expected improvement of the best value or of the `hypervolume`. `optimisation` maximises it over
ranges, and `combining` over many moves at once.
"""

from simnas.algorithms.subo.search import SuBO

__all__ = ["SuBO"]
