"""In a clone this points to ../suade.py. The wheel has that file in its place."""

from suade import *  # noqa: F403
