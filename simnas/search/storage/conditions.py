"""Keeping the results of different experiments out of one journal."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from simnas.search.state.events import Add, Conditions, Event, Tell
from simnas.support.definitions import ITSELF
from simnas.support.errors import InputError


class Wording(NamedTuple):
    """How a refusal spells the arguments, which a command has as options."""

    steps: str = "steps"
    journal: str = "journal"
    accept: str = "accept_changes=True"


class Experiment:
    """Follows a journal's events, and says whether a search may add results to them."""

    def __init__(
        self, path: Path, events: Iterable[Event], accepts_changes: bool, wording: Wording
    ) -> None:
        self._path, self._accepts_changes, self._wording = path, accepts_changes, wording
        self.recorded: Conditions | None = None
        """The journal's last conditions. One from before version 5 has none."""
        self.has_run_to_end = False
        """Whether a training has been completed under them."""
        self._has_trained = self._has_added = False
        for event in events:
            self.hear(event)

    def hear(self, event: Event) -> None:
        match event:
            case Conditions():
                self.recorded, self.has_run_to_end = event, False
            case Tell():
                self._has_trained |= event.value is not None or event.estimate is not None
                self.has_run_to_end |= event.value is not None
            case Add():
                self._has_added |= event.value is not None

    @property
    def has_result(self) -> bool:
        return self._has_trained or self._has_added

    def conditions_to_record(
        self, steps: int | None, code: Mapping[str, str] | None, is_training: bool = False
    ) -> Conditions | None:
        """Return a search's conditions if the journal should take them, and refuse wrong ones.

        Args:
            steps: The last step of the search's trainings.
            code: The digests of its objective by name, or None if it is not known.
            is_training: Whether results of the recorded conditions are on their way.
        """
        recorded = self.recorded
        if recorded is None:
            return Conditions(steps, dict(code or {}))
        ours = Conditions(steps, dict(recorded.code if code is None else code))
        if not self._accepts_changes:
            if (self.has_result or is_training) and steps != recorded.steps:
                before, after = (each or "not given" for each in (recorded.steps, steps))
                raise self._refusal(f"{self._wording.steps} was {before}, and is now {after}")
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
