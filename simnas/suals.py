"""In a clone this points to ../suals.py. The wheel has that file in its place."""

from suals import *  # noqa: F403
