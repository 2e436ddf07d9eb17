"""Noticing Ctrl-C and SIGTERM, without taking either away from the user's own handlers."""

import faulthandler
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import IO, Any, ClassVar, Self


class SigtermWatch:
    """Says whether a handler has caught SIGTERM within a `with` block, whoever has set it.

    A training framework may set one at any time, and then leave its training as if that were done.
    Python writes each caught signal to its wake-up socket, which is where this looks.
    """

    _active: ClassVar["SigtermWatch | None"] = None

    def __init__(self) -> None:
        self._has_come = False
        self._sockets: tuple[socket.socket, ...] = ()

    @property
    def has_come(self) -> bool:
        with suppress(BlockingIOError):
            while self._sockets and not self._has_come:
                self._has_come = signal.SIGTERM in self._sockets[0].recv(4096)
        return self._has_come

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._sockets = socket.socketpair()
            for end in self._sockets:
                end.setblocking(False)
            earlier = signal.set_wakeup_fd(self._sockets[1].fileno(), warn_on_full_buffer=False)
            if earlier == -1:
                SigtermWatch._active = self
            else:  # An event loop or an outer search needs it.
                signal.set_wakeup_fd(earlier)
        return self

    def __exit__(self, *_: object) -> None:
        self._has_come = self.has_come
        if SigtermWatch._active is self:
            self.end_any()
        for end in self._sockets:
            end.close()
        self._sockets = ()

    @classmethod
    def end_any(cls) -> None:
        if cls._active:
            cls._active = None
            signal.set_wakeup_fd(-1)


class HeldInterrupt:
    """Within a `with` block, the first Ctrl-C only sets `is_due`. A second one acts at once.

    That goes for SIGTERM too, if it has Ctrl-C's handler. Any other handler is left in place.
    """

    def __init__(self, holds: bool) -> None:
        self.is_due = False
        holds &= threading.current_thread() is threading.main_thread()
        self._signals = [
            number
            for number in (signal.SIGINT, signal.SIGTERM)
            if holds and signal.getsignal(number) is signal.default_int_handler
        ]

    def __enter__(self) -> Self:
        for number in self._signals:
            signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number in self._signals:
            signal.signal(number, signal.default_int_handler)
        if self.is_due:
            raise KeyboardInterrupt from None

    def _note(self, number: int, _: object) -> None:
        self.is_due = True
        if number == signal.SIGINT:  # A scheduler may well send its signal twice.
            signal.signal(number, signal.default_int_handler)


class SigtermNote:
    """Has a SIGTERM that kills this process write to a file first. One file at a time gets it.

    A handler in Python would keep the process alive for as long as it is in compiled code.
    `faulthandler` writes at once, and then lets the signal take its course.
    """

    _file: ClassVar[IO[Any] | None] = None

    @classmethod
    def write_to(cls, file: IO[Any]) -> None:
        if sys.platform != "win32" and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            faulthandler.unregister(signal.SIGTERM)  # Another handler may have come and gone.
            faulthandler.register(signal.SIGTERM, file, all_threads=True, chain=True)
            cls._file = file

    @classmethod
    def stop(cls, file: IO[Any] | None = None) -> None:
        """Stop writing to that file, or to any."""
        if cls._file and file in (None, cls._file):
            cls._file = None
            if sys.platform != "win32" and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
                faulthandler.unregister(signal.SIGTERM)


# A pool ends its forked workers with SIGTERM, which says nothing about their parent.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=SigtermWatch.end_any)
    os.register_at_fork(after_in_child=SigtermNote.stop)
