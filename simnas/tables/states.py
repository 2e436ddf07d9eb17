"""Reads the column that says how each run ended, and refuses the runs that did not finish."""

import re
from collections.abc import Callable

import numpy as np

from simnas.support.arrays import Flags
from simnas.tables import vocabulary
from simnas.tables.sheet import Column

# Ray Tune calls a trial that ended without an error "terminated".
_FINISHED = re.compile(r"completed?|finished|done|success(ful)?|succeeded|ok|terminated")
_FAILED = re.compile(r"fail(ed|ure)?|error(ed)?|crashed|diverged|oom")
_CUT_SHORT = re.compile(
    r"pruned|killed|stopped|aborted|cancell?ed|interrupted|preempted|timeout|incomplete|unfinished"
    r"|running|waiting|pending|queued|scheduled|paused"
)
_MOST_STATES = 32
_TRUE = re.compile(r"true|yes|1(\.0)?")
_FALSE = re.compile(r"false|no|0(\.0)?|")


def is_state(name: str, column: Column) -> bool:
    """Say whether a column tells how runs ended, by its name or else by its words."""
    if vocabulary.role_of(_last_word(name)) == "state" or _is_flag(name, column):
        return True
    if len(column.texts) > _MOST_STATES:
        return False
    words = list(map(_last_word, column.texts))
    return any(map(_FINISHED.fullmatch, words)) and any(map(_is_unfinished, words))


def unfinished_rows(column: Column) -> Flags:
    """Say of each row whether its run is not known to have finished."""
    states = _states(column)
    if len(states) == 1 and not _is_unfinished(states[0]):  # The column is only a label.
        return np.zeros(len(column.codes), bool)
    return ~_matching(_FINISHED, states)[column.codes]


def refuse_unfinished(column: Column, has_value: Flags, mend: Callable[[str], str]) -> None:
    """Refuse a run that is not known to have finished, unless it failed and has no value.

    `mend` takes the text of the finished runs' state, and says how to keep only those.
    """
    states = _states(column)
    is_finished, has_failed = _matching(_FINISHED, states), _matching(_FAILED, states)
    is_refused = unfinished_rows(column) & (has_value | ~has_failed[column.codes])
    if all(map(_is_unfinished, states)):
        column.refuse_any(is_refused, ", and no run has finished; give a table of finished runs")
    finished = column.texts[int(is_finished.argmax())] if is_finished.any() else "VALUE"
    column.refuse_any(is_refused, f", so that run may have no final result; {mend(finished)}")


def _matching(pattern: re.Pattern[str], states: list[str]) -> Flags:
    return np.array([bool(pattern.fullmatch(state)) for state in states])


def _states(column: Column) -> list[str]:
    """Return each distinct text as a word. In a column like `pruned`, True stands for its name."""
    if not _is_flag(column.name, column):
        return list(map(_last_word, column.texts))
    named = _flag_word(column.name)
    opposite = "unfinished" if _FINISHED.fullmatch(named) else "finished"
    return [named if _TRUE.fullmatch(text.lower()) else opposite for text in column.texts]


def _is_flag(name: str, column: Column) -> bool:
    word = _flag_word(name)
    # A column named "error" is a metric, even if it holds only 0 and 1.
    is_named_so = word != "error" and (_FINISHED.fullmatch(word) or _is_unfinished(word))
    return bool(is_named_so) and all(
        _TRUE.fullmatch(text) or _FALSE.fullmatch(text) for text in map(str.lower, column.texts)
    )


def _flag_word(name: str) -> str:
    return re.sub(r"^(is|was|has)_", "", _last_word(name))


def _is_unfinished(word: str) -> bool:
    return bool(_FAILED.fullmatch(word) or _CUT_SHORT.fullmatch(word))


def _last_word(text: str) -> str:
    """Return a text in lower case, and without a qualifier such as "TrialState."."""
    return text.lower().rstrip(".").rpartition(".")[2]
