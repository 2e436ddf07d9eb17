"""In a clone this points to ../predictors.py. The wheel has that file in its place."""

from predictors import *  # noqa: F403
