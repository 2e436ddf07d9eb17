"""In a clone this points to ../encoding.py. The wheel has that file in its place."""

from encoding import *  # noqa: F403
