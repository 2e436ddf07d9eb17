"""A configuration: an algorithm and its changed settings, as plain data that can be stored."""

import re
from dataclasses import dataclass, fields

from simnas.algorithms.catalogue import method, paper_settings
from simnas.algorithms.settings import Settings
from simnas.support.masking import masked_setting

Setting = bool | int | float | str

STOPPER = "stopper"
"""In a comparison, this name among an algorithm's changed settings gives it a stopper."""

# The setting that the paper's Table 4 varies for each predictor, beside the radius delta.
_VARIED_IN_TABLE_4 = {"wa": "k", "mean": "k", "weighted": "k", "rg": "n_min"}


@dataclass(frozen=True)
class Configuration:
    algorithm: str
    changes: tuple[tuple[str, Setting], ...] = ()
    """The names and values of the settings that are changed."""
    pays_repeats: bool = False
    """Whether asking for a known cell again costs a query and its time, as one ablation needs."""
    scale_free: bool = False
    """Whether the other settings are the defaults of `Search`, and not the paper's."""
    code: str = ""
    """A digest of any code outside simnas that takes part, such as a user's class."""
    followed: bool = False
    """Whether to evaluate its predictions all along, although it changes the paper's settings."""

    @property
    def is_default(self) -> bool:
        return not (self.changes or self.pays_repeats)

    @property
    def is_followed(self) -> bool:
        """Whether charts may follow its predictions. The others' are evaluated only at the end."""
        return self.followed or (self.is_default and not self.scale_free)

    def labelled(self, label: str) -> str:
        """Add the changes to its algorithm's label, as in "Local search (initial=5)"."""
        changes = dict(self.changes)
        if "predictor" in changes:  # SuALS-WA with another predictor has no WA in it.
            label = re.sub("-(WA|RG|GP)$", "", label)
        if stopper := changes.pop(STOPPER, None):
            label += f" + {str(stopper).rpartition(':')[2].removesuffix('Pruner')}"
        words = [f"{name}={masked_setting(name, value)}" for name, value in changes.items()]
        if self.pays_repeats:
            words.append("paying for repeats")
        return f"{label} ({', '.join(words)})" if words else label

    def settings(self, space: str) -> Settings:
        """Return the paper's settings on the space of that name, with the changes."""
        return paper_settings(self.algorithm, space, dict(self.changes))

    def describe(self, space: str) -> str:
        """Spell out the changed settings, and for the paper those of Table 4: "delta=0.4 k=1.4"."""
        shown = dict(self.changes)
        if not self.scale_free:
            settings = self.settings(space)
            names: set[str | None] = set(shown)
            if method(self.algorithm).has_predictor:
                names |= {"delta", _VARIED_IN_TABLE_4.get(vars(settings)["predictor"])}
            in_order = [setting.name for setting in fields(settings) if setting.name in names]
            shown = {name: shown.get(name, getattr(settings, name)) for name in in_order}
        words = [f"{name}={masked_setting(name, value)}" for name, value in shown.items()]
        if self.pays_repeats:
            words.append("pays_repeats")
        return " ".join(words)


def configure(algorithm: str, **settings: Setting) -> Configuration:
    """Make a configuration, leaving out what is the paper's setting on every benchmark.

    Equal configurations then look alike, so their runs are made and stored once.
    """
    defaults = [paper_settings(algorithm, space) for space in ("101", "301")]
    changes = (
        (name, value)
        for name, value in settings.items()
        if any(value != getattr(default, name) for default in defaults)
    )
    return Configuration(algorithm, tuple(sorted(changes)))
