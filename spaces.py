"""The built-in spaces by name, for scripts that are run in a clone."""

from simnas.spaces import Space, get_space

__all__ = ["Space", "get_space"]
