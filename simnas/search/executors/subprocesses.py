"""Noticing the processes that a Python objective starts, and killing those that it abandons.

A process is abandoned if its parent has died, or if the objective has dropped its `Popen`. Any
other may serve later trials too, as a pool or a logger does, and so it stays.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Self

import psutil

from simnas.search.executors.process_tree import (
    MARKS,
    kill_all,
    marked,
    marks_of,
    own_marks,
    with_descendants,
)

if sys.platform != "win32":
    import resource

_SECONDS_OF_A_LAUNCH = 0.05
_THREADS = Path("/proc/self/task")
_open_marks: set[str] = set()  # These are of the trainings that are under way in this process.
_lock = threading.Lock()


class Subprocesses:
    """Marks the processes that start within a `with` block, and kills the abandoned at its end.

    Searching the machine takes milliseconds, so it is done only if a child has ended or is dropped.
    """

    def __init__(self, mark: str) -> None:
        self._mark = mark
        self.were_seen = False
        """Whether a child has ended or was dropped within the block."""

    def __enter__(self) -> Self:
        self._dropped, self._ended = _dropped_children(), _trace_of_ended_children()
        with _lock:
            _open_marks.add(self._mark)
            os.environ[MARKS] = " ".join([*own_marks(), self._mark])
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            _open_marks.discard(self._mark)
            # The variable stays, since another thread may be going through the environment.
            os.environ[MARKS] = " ".join(mark for mark in own_marks() if mark != self._mark)
        dropped = _dropped_children() - self._dropped
        self.were_seen = bool(dropped) or _trace_of_ended_children() != self._ended
        if self.were_seen:
            kill_all(with_descendants(self._abandoned(dropped)))

    def _abandoned(self, dropped: set[int]) -> list[psutil.Process]:
        if not (candidates := marked(self._mark)):
            return []
        dropped_here = dropped & children(thread=threading.get_native_id())
        family = with_descendants([psutil.Process()])
        # An orphan may be of any training that ran at its start, so the last of those kills it.
        return [
            process
            for process in candidates
            if process.pid in dropped_here
            or (process not in family and not marks_of(process) & _open_marks)
        ]


def children(thread: int | None = None) -> set[int]:
    """Return the numbers of this process's children. Linux can tell those of one thread."""
    try:
        _first_zombie()
    except ChildProcessError:  # This is by far the quickest way to learn that there are none.
        return set()
    if not (_THREADS / str(os.getpid()) / "children").exists():
        return {child.pid for child in psutil.Process().children()}
    found: set[int] = set()
    for folder in [_THREADS / str(thread)] if thread else _THREADS.iterdir():
        with suppress(OSError):  # Its thread has just ended.
            found.update(map(int, (folder / "children").read_bytes().split()))
    return found


def heeds_sigterm(pid: int) -> bool:
    """Say whether a child is other than a tracker of multiprocessing, which ignores SIGTERM."""
    with suppress(psutil.Error):
        return "resource_tracker" not in " ".join(psutil.Process(pid).cmdline())
    return True


def _dropped_children() -> set[int]:
    """Return the children whose `Popen` was freed as they ran, which `subprocess` lists."""
    return {child.pid for child in getattr(subprocess, "_active", None) or ()}


def _trace_of_ended_children() -> object:
    """Return something that changes when a child ends, whether it is waited for or not."""
    if sys.platform == "win32":  # Windows keeps no trace, so any longer training is suspected.
        return monotonic() // _SECONDS_OF_A_LAUNCH
    zombie = None
    with suppress(ChildProcessError):
        zombie = _first_zombie()
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt, zombie


def _first_zombie() -> object:
    """Look for a child that has ended, and leave it to whoever waits for it."""
    if sys.platform == "win32" or not hasattr(os, "waitid"):  # Python lacks it on some Macs.
        return None
    return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)


def _start_afresh() -> None:
    """Forget the parent's other threads, one of which may have held the lock."""
    global _lock
    _lock = threading.Lock()
    _open_marks.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh)
