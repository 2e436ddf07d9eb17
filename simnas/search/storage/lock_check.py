"""Refusing to share a journal where a lock would not keep the other processes out."""

import uuid
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from simnas.support.errors import InputError

# With these options of NFS, Lustre and SMB, a host does not see the others' locks or new lines.
_UNSAFE_OPTIONS = {
    "nolock",
    "local_lock=all",
    "local_lock=flock",
    "nocto",
    "localflock",
    "noflock",
    "nobrl",
}
# These file systems are remote, but each host keeps its locks to itself.
_UNSAFE_TYPES = {"fuse.sshfs", "fuse.s3fs", "fuse.gcsfuse", "fuse.rclone"}


def check_locks(folder: Path) -> None:
    """Raise `InputError` unless locks in the folder hold, on this host and by its mount."""
    if fault := fault_of_mount(folder) or _fault_of_lock(folder):
        raise InputError(
            f"a journal in {folder} cannot be shared, since {fault}. Put it on a file system whose "
            "locks hold for all hosts, or let one process run the trials as parallel jobs"
        )


def fault_of_mount(folder: Path) -> str | None:
    """Say why other hosts would not see a lock in the folder, if its mount shows that."""
    mounts = [
        mount
        for mount in psutil.disk_partitions(all=True)
        if folder.is_relative_to(mount.mountpoint)
    ]
    if not mounts:
        return None
    # Of two mounts on one folder, the later hides the earlier.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    if unsafe := sorted(_UNSAFE_OPTIONS.intersection(mount.opts.split(","))):
        return f"{mount.mountpoint} is mounted with {unsafe[0]}, so locks do not protect it"
    if mount.fstype in _UNSAFE_TYPES:
        return f"the locks of {mount.fstype} do not reach other hosts"
    return None


def _fault_of_lock(folder: Path) -> str | None:
    """Take a lock twice, which must fail. A soft lock would outlive a process that is killed."""
    path = folder / f".{uuid.uuid4().hex}.lock"
    first, second = (FileLock(path, timeout=0, fallback_to_soft=False) for _ in range(2))
    try:
        with first, second:
            return "two holders got the same lock there"
    except Timeout:
        return None
    except PermissionError:  # The folder is at fault, and not its locks.
        raise
    except OSError as error:
        return f"a lock cannot be taken there ({error.strerror})"
    finally:
        path.unlink(missing_ok=True)
