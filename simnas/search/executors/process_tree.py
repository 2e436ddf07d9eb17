"""Ending a worker or a script together with every process that it has started.

A search that is killed cannot do so, and nor can a worker that is stuck in compiled code. So a
*watchdog* stands by: a small process that runs this file, and kills them when the search's end of
a pipe closes. It starts quickly, since this file imports nothing of simnas.
"""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic, sleep

import psutil

MARKS = "SIMNAS_MARKS"
"""A variable of random words. Processes inherit it, so it tells whose an orphan is."""
_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_TO_DIE = 5  # A killed process may take a while to give its device's memory back.


def new_mark() -> str:
    return os.urandom(8).hex()


def own_marks() -> list[str]:
    return os.environ.get(MARKS, "").split()


def marks_of(process: psutil.Process) -> set[str]:
    with suppress(psutil.Error, OSError):
        return set(process.environ().get(MARKS, "").split())
    return set()


def marked(mark: str) -> set[psutil.Process]:
    """Return the processes of this machine that have the mark."""
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error):
            if mark in marks_of(process := psutil.Process(pid)):
                found.add(process)
    return found


def with_descendants(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in processes:
        with suppress(psutil.Error):
            if process not in found and process.is_running():
                found.update([process, *process.children(recursive=True)])
    return found


def kill_all(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    _wait_for(processes, _SECONDS_TO_DIE)


def is_at_work(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _wait_for(processes: set[psutil.Process], seconds: float) -> None:
    # `psutil.wait_procs` would wait for zombies too, which nothing clears away in a container.
    deadline = monotonic() + seconds
    while any(map(is_at_work, processes)) and monotonic() < deadline:
        sleep(0.01)


class ProcessTree:
    """A process that leads a group of its own, and its descendants.

    Those that leave the group, as `torchrun`'s ranks do, are found by their mark. Those that drop
    the mark too are found through their parents, or else remembered.
    """

    def __init__(self, pid: int, mark: str) -> None:
        self.pid, self.mark = pid, mark
        self._known: set[psutil.Process] = set()
        with suppress(psutil.Error):
            self._known.add(psutil.Process(pid))

    @staticmethod
    def look_at_all(trees: Iterable["ProcessTree"]) -> None:
        """Remember the descendants of this process's trees, since a crash would cut the links."""
        children_of = defaultdict(list)
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                children_of[process.ppid()].append(process)
        for tree in trees:
            members = [member for member in tree._known if member.is_running()]
            for member in members:  # The list grows, so the children's children are reached too.
                members += children_of.pop(member.pid, [])
            tree._known = set(members)

    def ask_to_end(self, seconds: float) -> None:
        """Send SIGTERM to each, since a shell would not pass it on, and wait up to that long."""
        members = self._members()
        for member in members:
            with suppress(psutil.Error):
                member.terminate()
        _wait_for(members, seconds)

    def kill(self) -> None:
        """Kill them all. The leader may call this itself."""
        kill_all(self._members() - {psutil.Process()})
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        kill_all(self._members())  # A launcher may have started another rank meanwhile.

    def _members(self) -> set[psutil.Process]:
        self._known = members = with_descendants(self._known | marked(self.mark))
        return members


class Watchdog:
    """The search's end of the watchdog, whose process starts just before the first tree does."""

    def __init__(self) -> None:
        self._mark = new_mark()
        self._process: subprocess.Popen[bytes] | None = None
        self._trees: set[ProcessTree] = set()
        self._last_look = monotonic()

    def marking(self, mark: str) -> dict[str, str]:
        """Return the variable for a new tree, by which the watchdog knows it from its start."""
        # In a session of its own, it outlives a signal to the search's whole process group.
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", __file__, self._mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        return {MARKS: " ".join([*own_marks(), self._mark, mark])}

    def watch(self, pid: int, mark: str) -> ProcessTree:
        """Return the tree of a process that has been started with that mark."""
        self._trees.add(tree := ProcessTree(pid, mark))
        self._send(f"watch {pid} {mark}\n")
        return tree

    def forget(self, tree: ProcessTree) -> None:
        """Take back a tree that is gone, since the system may give its number to another."""
        self._trees.discard(tree)
        self._send(f"forget {tree.pid} {tree.mark}\n")

    def look(self, at_once: bool = False) -> None:
        """Have the trees remember their descendants, unless they did so a moment ago."""
        if at_once or monotonic() - self._last_look > _SECONDS_BETWEEN_LOOKS:
            ProcessTree.look_at_all(list(self._trees))  # A script's thread may forget one.
            self._last_look = monotonic()

    def close(self) -> None:
        if self._process:
            self._send("end 0 0\n")  # A fork of the search would hold the pipe open.
            self._process.communicate()

    def _send(self, line: str) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # The search can go on without a watchdog that was killed.
            self._process.stdin.write(line.encode())


def _watch(common_mark: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A scheduler's signal may come here first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to the whole console.
    trees: dict[str, ProcessTree] = {}
    for verb, pid, mark in map(str.split, sys.stdin):
        if verb == "watch":
            trees[mark] = ProcessTree(int(pid), mark)
        elif verb == "forget":
            trees.pop(mark, None)
        else:
            break
    for tree in trees.values():
        tree.kill()
    kill_all(with_descendants(marked(common_mark)))


if __name__ == "__main__":
    _watch(sys.argv[1])
