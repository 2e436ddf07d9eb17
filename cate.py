"""The CATE encoder (Yan et al., 2021): a cell as 64 numbers. It runs on NumPy alone.

>>> from simnas.spaces import get_space
>>> space = get_space("101")
>>> cell = space.parse("input conv3x3-bn-relu output | 0-1 1-2")
>>> load_encoder(space).encode([cell]).shape
(1, 64)
"""

from simnas.cate import *  # noqa: F403
