"""Keeping the results of different experiments out of one journal."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from simnas.search.state.events import Add, Conditions, Event, Tell
from simnas.support.definitions import ITSELF
from simnas.support.errors import InputError


class Wording(NamedTuple):
    """How a refusal spells the arguments, which a command has as options."""

    steps: str = "steps"
    final: str = "final"
    journal: str = "journal"
    accept: str = "accept_changes=True"


class Code:
    """What trains the cells, as a digest of each of its definitions or files by name."""

    def __init__(self, digests: Mapping[str, str]) -> None:
        self._digests = dict(digests)

    def digests(self) -> dict[str, str]:
        return self._digests

    def forget_outputs(self, recorded: Mapping[str, str]) -> list[str]:
        """Leave out the parts that the training itself has written, and return their names."""
        return []


class ConditionsGuard:
    """Follows a journal's events, and says whether a search may add results to them."""

    def __init__(self, path: Path, accepts_changes: bool, wording: Wording) -> None:
        self._path, self._accepts_changes, self._wording = path, accepts_changes, wording
        self.code: Code | None = None
        """It is None while the user's own loop trains."""
        self._recorded: Conditions | None = None  # A journal from before version 5 has none.
        self._has_run_to_end = False  # This says whether a training was completed under them.
        self._has_trained = self._has_added = False

    def hear(self, event: Event) -> None:
        match event:
            case Conditions():
                self._recorded, self._has_run_to_end = event, False
            case Tell():
                self._has_trained |= event.value is not None or event.estimate is not None
                self._has_run_to_end |= event.value is not None
            case Add():
                self._has_added |= event.value is not None

    @property
    def has_result(self) -> bool:
        """Whether the journal has a result, even of a cell that the space has lost."""
        return self._has_trained or self._has_added

    def conditions_without_outputs(self) -> Conditions | None:
        """Return new conditions if a part of the code has changed during the first whole training.

        That part is an output. Any other is an input, so a later change to it is an edit.
        """
        recorded = self._recorded
        if not (self.code and recorded) or self._has_run_to_end:
            return None
        outputs = self.code.forget_outputs(recorded.code)
        inputs = {name: digest for name, digest in recorded.code.items() if name not in outputs}
        return None if inputs == recorded.code else replace(recorded, code=inputs)

    def conditions_to_record(
        self, steps: int | None, final: str, is_training: bool = False
    ) -> Conditions | None:
        """Return a search's conditions if the journal should take them, and refuse wrong ones.

        Args:
            steps: The last step of the search's trainings.
            final: Which point of a curve is its result.
            is_training: Whether results of the recorded conditions are on their way.
        """
        recorded, code = self._recorded, self.code.digests() if self.code else None
        if recorded is None and self._has_trained and final != "last":
            recorded = Conditions(steps)  # A journal without conditions kept the last points.
        if recorded is None:
            return Conditions(steps, dict(code or {}), final)
        ours = Conditions(steps, dict(recorded.code if code is None else code), final)
        if not self._accepts_changes:
            if (self.has_result or is_training) and steps != recorded.steps:
                before, after = (each or "not given" for each in (recorded.steps, steps))
                raise self._refusal(f"{self._wording.steps} was {before}, and is now {after}")
            if (self._has_trained or is_training) and final != recorded.final:
                raise self._refusal(
                    f"{self._wording.final} was {recorded.final}, and is now {final}"
                )
            # Added results came from no recorded code, so it may be mended until it gives one.
            if (self._has_trained or is_training) and recorded.code:
                self._check_code(recorded.code, ours.code)
                return None
        return None if ours == recorded else ours

    def _check_code(self, recorded: Mapping[str, str], ours: Mapping[str, str]) -> None:
        edited = [name for name, digest in recorded.items() if ours.get(name) != digest]
        if ITSELF in edited:
            raise self._refusal("the objective has been edited, or is another one")
        if edited:
            raise self._refusal(f"the objective has changed in {', '.join(edited)}")

    def _refusal(self, change: str) -> InputError:
        return InputError(
            f"{self._path} holds the results of another experiment: {change}. Undo that, or give "
            f"another {self._wording.journal}; or add {self._wording.accept} if the results stay "
            "comparable"
        )
