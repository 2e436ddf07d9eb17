"""Reads `--pattern` and `--step`, which say where a script's output has its numbers."""

import re
from argparse import Namespace
from collections.abc import Sequence

from simnas.search.executors.scripts.expected import Expected
from simnas.support.errors import InputError, excerpt

_EXAMPLE = r"--pattern 'accuracy=Accuracy: (\d+)/'"


def expected_output(options: Namespace, limited: Sequence[str]) -> Expected:
    """Return what the options ask of the script's output."""
    objectives = list(dict(options.objectives))
    if options.step is not None and (not options.step.strip() or options.step.isdecimal()):
        raise InputError(
            f"--step takes a counter's name, like --step epoch, not {excerpt(options.step)}. "
            "The last step of a training is --steps"
        )
    if options.step in objectives:
        raise InputError(f"{options.step!r} is an objective; give --step a counter, like epoch")
    patterns: dict[str, re.Pattern[str]] = {}
    for given in options.pattern or ():
        name, pattern = _named_pattern(given)
        if name in patterns:
            raise InputError(f"{name!r} has two patterns; give one --pattern for each name")
        patterns[name] = pattern
    return Expected(objectives, limited, options.steps, options.step, patterns)


def _named_pattern(given: str) -> tuple[str, re.Pattern[str]]:
    name, _, expression = given.partition("=")
    if not (name.strip() and expression):
        raise InputError(f"--pattern {excerpt(given)} is not NAME=REGEX, like {_EXAMPLE}")
    try:
        pattern = re.compile(expression)
    except re.error as error:
        raise InputError(
            f"the pattern of {name!r} is no regular expression: {error}. Put a backslash before "
            "a bracket that stands for itself"
        ) from None
    if pattern.groups != 1:
        raise InputError(
            f"the pattern of {name!r} needs one group, around the number, like {_EXAMPLE}. It "
            f"has {pattern.groups}; write any other as (?:...)"
        )
    return name.strip(), pattern
