"""Holding Ctrl-C back until a moment at which it can lose no result."""

import signal
import threading
from typing import Self


class HeldInterrupt:
    """Within a `with` block, the first Ctrl-C only sets `is_due`. A second one acts at once.

    A handler of the user's own is left in place, and other threads get no signals anyway.
    """

    def __init__(self) -> None:
        self.is_due = False
        self._holds = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )

    def __enter__(self) -> Self:
        if self._holds:
            signal.signal(signal.SIGINT, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        if self._holds:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.is_due:
            raise KeyboardInterrupt from None

    def _note(self, *_: object) -> None:
        self.is_due = True
        signal.signal(signal.SIGINT, signal.default_int_handler)
