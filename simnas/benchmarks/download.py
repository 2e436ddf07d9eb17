"""Downloads of the official files. Only these and --scheduler touch the network."""

from dataclasses import dataclass
from pathlib import Path

from simnas.support.disk_cache import cache_folder
from simnas.support.errors import InputError


@dataclass(frozen=True)
class RemoteFile:
    """A published file, with the checksum that its download must match."""

    name: str
    url: str
    sha256: str

    @property
    def path(self) -> Path:
        """Where the download is kept. It exists only once the whole file has been checked."""
        return cache_folder() / "downloads" / self.name

    def fetch(self) -> Path:
        """Download the file unless it is already there, and return its path."""
        import pooch  # It is slow to import, and rarely needed.

        try:
            pooch.retrieve(
                self.url, f"sha256:{self.sha256}", self.name, self.path.parent, progressbar=True
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"could not download {self.url}: {error}. "
                "Try again, or fetch it another way and pass it with --data"
            ) from None
        return self.path
