"""In a clone this points to ../run_all.py. The wheel has that file in its place."""

from run_all import *  # noqa: F403
