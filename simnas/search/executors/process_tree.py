"""Killing a worker together with every process that it has started.

A search that is killed cannot do so, and nor can a worker that is stuck in compiled code. So a
*keeper* stands by: a small process that runs this file, and kills the workers when the search's end
of a pipe closes. It starts quickly, since this file imports nothing of simnas.
"""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import psutil


class ProcessTree:
    """A worker and its descendants.

    The worker leads a process group, which holds its descendants even after its death. Those that
    leave the group, as `torchrun`'s do, are found through their parents, or else remembered.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._members: set[psutil.Process] = set()
        with suppress(psutil.Error):
            self._members.add(psutil.Process(pid))

    def look(self) -> None:
        """Remember the present descendants, since a crash would cut the links to them."""
        found: set[psutil.Process] = set()
        # The worker comes first, as one search below it usually finds all the others.
        for member in sorted(self._members, key=lambda member: member.pid != self._pid):
            with suppress(psutil.Error):
                if member not in found and member.is_running():
                    found.update([member, *member.children(recursive=True)])
        self._members = found

    @staticmethod
    def look_at_all(trees: Iterable["ProcessTree"]) -> None:
        """Do as `look` does for this process's workers, in one pass over all processes."""
        children_of = defaultdict(list)
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                children_of[process.ppid()].append(process)
        for tree in trees:
            members = [member for member in tree._members if member.is_running()]
            for member in members:  # The list grows, so the children's children are reached too.
                members += children_of.pop(member.pid, [])
            tree._members = set(members)

    def kill(self) -> None:
        """Kill them all. The worker comes last, so it may call this itself."""
        self.look()
        self._kill({member for member in self._members if member.pid != self._pid})
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
        self._kill(self._members)

    @staticmethod
    def _kill(processes: set[psutil.Process]) -> None:
        for process in processes:
            with suppress(psutil.Error):
                process.kill()


class Keeper:
    """The search's end of the keeper."""

    def __init__(self) -> None:
        # In a session of its own, it outlives a signal to the search's whole process group.
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def watch(self, pid: int) -> None:
        self._send(f"watch {pid}\n")

    def forget(self, pid: int) -> None:
        """Take back a worker that is gone, since the system may give its number to another."""
        self._send(f"forget {pid}\n")

    def close(self) -> None:
        self._send("end 0\n")  # A fork of the search would hold the pipe open.
        self._process.communicate()

    def _send(self, line: str) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # The search can go on without a keeper that was killed.
            self._process.stdin.write(line.encode())


def _keep() -> None:
    trees: dict[str, ProcessTree] = {}
    for verb, pid in map(str.split, sys.stdin):
        if verb == "watch":
            trees[pid] = ProcessTree(int(pid))
        elif verb == "forget":
            del trees[pid]
        else:
            break
    for tree in trees.values():
        tree.kill()


if __name__ == "__main__":
    _keep()
