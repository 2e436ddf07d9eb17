"""The setting of Python's garbage collector in simnas's own processes."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_rarely() -> None:
    """Save time: importing, compiling and drawing make many objects and little garbage."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.unregister(gc.freeze)  # A process may run several commands.
    atexit.register(gc.freeze)  # A last collection would only delay the exit.
