"""What the commands share: the types of their options, and how they end."""

import argparse
import gc
import io
import sys
from collections.abc import Callable
from contextlib import suppress
from math import inf, isfinite, nan
from pathlib import Path
from typing import Any, NoReturn

from simnas.support.errors import InputError
from simnas.support.files import expanded
from simnas.support.garbage import collect_rarely


class Parser(argparse.ArgumentParser):
    """A parser whose errors, and those of its command, are one line each."""

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Read the options, once the output is safe for --help and all that the command prints."""
        _escape_what_the_output_cannot_encode()
        return super().parse_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")

    def status_of(self, work: Callable[[], None]) -> int:
        """Do the command's work, and return its exit status: 0, 2 for an error, 130 for Ctrl-C."""
        thresholds = gc.get_threshold()
        try:
            collect_rarely()
            work()
        except InputError as error:
            print(f"{self.prog}: error: {error}", file=sys.stderr)
            return 2
        except OSError as error:
            print(
                f"{self.prog}: error: {error}. Choose a writable --out with free space; "
                "the same command goes on from the finished work",
                file=sys.stderr,
            )
            return 2
        except KeyboardInterrupt:
            print(
                "\nInterrupted. The same command goes on from the finished work.", file=sys.stderr
            )
            return 130
        finally:
            gc.set_threshold(*thresholds)
        return 0


def _escape_what_the_output_cannot_encode() -> None:
    """Have a character such as δ written as its code where it would raise, as in Windows' files."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="backslashreplace")


def user_path(text: str) -> Path:
    """Read a path, in which a leading ~ stands for the home folder."""
    try:
        return expanded(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """Return the type of an option that takes a whole number in that range."""

    def parse(text: str) -> int:
        if not (text.removeprefix("-").isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"give a whole number from {least} to {most:,}, not {text!r}"
            )
        return int(text)

    return parse


def job_count(text: str) -> int:
    """Read a number of processes. As in joblib, -1 stands for one on each core."""
    return -1 if text == "-1" else whole_number(1, 512)(text)


def number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return nan


def positive_number(text: str) -> float:
    if not 0 < (number := number_or_nan(text)) < inf:
        raise argparse.ArgumentTypeError(f"give a number above 0, not {text!r}")
    return number


def finite_number(text: str) -> float:
    if not isfinite(number := number_or_nan(text)):
        raise argparse.ArgumentTypeError(f"give a number, not {text!r}")
    return number


def duration(text: str) -> float:
    """Read seconds, or a time such as 90min, 1h30m, 2d or 08:00:00."""
    import pandas as pd

    with suppress(ValueError):
        is_bare = text.replace(".", "", 1).isdecimal()
        seconds = float(text) if is_bare else pd.Timedelta(text.replace("d", "D")).total_seconds()
        if seconds > 0 and (is_bare or text[-1].isalpha() or text.count(":") == 2):
            return seconds
    raise argparse.ArgumentTypeError(f"give a time such as 90s, 45min, 8h or 2d, not {text!r}")


def names(text: str) -> list[str]:
    """Read names that are separated by commas or spaces, in any letter case."""
    if not (words := text.lower().replace(",", " ").split()):
        raise argparse.ArgumentTypeError("give one name or more, separated by commas")
    return list(dict.fromkeys(words))


def algorithm_names(text: str) -> list[str]:
    """Read algorithms. Ours may be in any letter case, but not a sampler's or a file's name."""
    words = []
    for word in column_names(text):
        words += [word] if ":" in word else names(word)
    return list(dict.fromkeys(words))


def column_names(text: str) -> list[str]:
    """Read names that are separated by commas, and that may have spaces in them."""
    if not (words := [word.strip() for word in text.split(",") if word.strip()]):
        raise argparse.ArgumentTypeError("give one name or more, separated by commas")
    return words


def assignment(text: str) -> tuple[str, str]:
    """Read NAME=VALUE."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name, value
