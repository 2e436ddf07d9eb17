"""Rules that end a poor training early. They stand apart from the algorithms, so all can use them.

`base` is the protocol. `auto`, `median` and `halving` are the rules, and `catalogue` names them.
"""

from simnas.algorithms.stoppers.base import Stopper
from simnas.algorithms.stoppers.catalogue import STOPPERS, make_stopper

__all__ = ["STOPPERS", "Stopper", "make_stopper"]
