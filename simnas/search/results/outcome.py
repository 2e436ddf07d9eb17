"""How a training ended."""

import errno
import os
import re
from math import nan
from subprocess import CalledProcessError, TimeoutExpired
from traceback import format_exception
from typing import Any, NamedTuple

from simnas.search.results.metrics import Metrics, storable
from simnas.search.results.reading import Reading, checked_seconds
from simnas.support.masking import Secrets

# The errors of trials that failed without an exception.
NOT_FINITE = "its value was not finite"
NO_VALUE = "the objective returned None"
NO_REASON = "failed"

# A failure keeps this many characters from the end of a subprocess's output, and of a traceback.
_KEPT_OUTPUT, _KEPT_TRACEBACK = 2000, 8000
_READ_OUTPUT = 2**15  # Only this much of a long output is searched for secrets.

# The last two are what Windows and `torch.save` say.
_OF_A_FULL_DISK = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "not enough space on the disk",
    "file write failed",
)


def words_of(error: str | None) -> list[str]:
    """Return an error's words, without the numbers that vary from cell to cell."""
    return re.findall(r"[^\W\d]+", error or "")


class Outcome(NamedTuple):
    """It has a value, or an error, or neither if the training was halted."""

    value: float | None
    seconds: float | None
    error: str | None
    traceback: str | None = None
    metrics: Metrics | None = None
    estimate: float | None = None
    """The value with which the stopper expects a stopped training to have ended."""
    deviation: float | None = None
    """How far off that may be."""

    @property
    def sign_of_full_disk(self) -> str | None:
        """The words of its error that blame the disk, whichever program or library wrote them."""
        text = f"{self.error} {self.traceback}" if self.error else ""
        return next((words for words in _OF_A_FULL_DISK if words in text), None)

    @property
    def told(self) -> Any:
        """The value or the metrics, as `Search.tell` takes them."""
        return self.metrics or (nan if self.value is None else self.value)

    @classmethod
    def of_reading(cls, reading: Reading) -> "Outcome":
        """Make the end of a training. A value that is not finite makes it a failure."""
        number, seconds, metrics = reading
        return cls(number, seconds, NOT_FINITE if number is None else None, metrics=metrics or None)

    @classmethod
    def of_error(cls, error: object, seconds: Any, cell: object = "") -> "Outcome":
        """Make a failure from an exception, or from any other object that says why.

        Its texts are masked before they are cut short, since half a secret is not recognised.
        """
        secrets = Secrets()

        def masked(text: str) -> str:
            return storable(secrets.masked(text, cell))

        if isinstance(error, BaseException):
            reason = masked(repr(error))
            if output := _output_of_subprocess(error):
                reason += f", after this output:\n{masked(output[-_READ_OUTPUT:])[-_KEPT_OUTPUT:]}"
            traceback = "".join(format_exception(error)) if error.__traceback__ else None
        else:
            reason, traceback = masked(str(error)) or NO_REASON, None
        traceback = traceback and masked(traceback)[-_KEPT_TRACEBACK:]
        return cls(None, checked_seconds(seconds), reason, traceback)


def _output_of_subprocess(error: BaseException | None) -> str:
    """Return what a failed subprocess wrote, if one led to this error."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, CalledProcessError | TimeoutExpired):
            output = error.stderr or error.output or ""
            text = output.decode(errors="replace") if isinstance(output, bytes) else str(output)
            return text.strip()
        error = error.__cause__ or error.__context__
    return ""
