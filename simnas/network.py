"""In a clone this points to ../network.py. The wheel has that file in its place."""

from network import *  # noqa: F403
