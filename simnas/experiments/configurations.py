"""A configuration: an algorithm, and how its settings differ from the paper's."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache

from simnas.algorithms.catalogue import method, paper_settings
from simnas.algorithms.settings import Settings

Setting = bool | int | float | str

# The setting that the paper's Table 4 varies for each predictor, beside the radius delta.
_VARIED_IN_TABLE_4 = {"wa": "k", "rg": "n_min"}


@dataclass(frozen=True)
class Configuration:
    algorithm: str
    changes: tuple[tuple[str, Setting], ...] = ()
    """The names and values of the settings that differ from the paper's."""
    pays_repeats: bool = False
    """Whether asking for a known cell again costs a query and its time, as one ablation needs."""

    @property
    def is_default(self) -> bool:
        return not (self.changes or self.pays_repeats)

    @property
    def is_followed(self) -> bool:
        """Whether charts may follow its predictions, as it changes at most the paper's start."""
        return all(name == "initialisation" for name, _ in self.changes) and not self.pays_repeats

    def settings(self, space: str) -> Settings:
        """Return all of its settings on the space of that name."""
        return _settings(self, space, method(self.algorithm).settings)

    def with_encoder(self, encoder: str | None) -> "Configuration":
        """Put that CATE encoder in the place of the default one, if the default one is used."""
        settings = vars(self.settings(""))
        uses_default = settings.get("encoding") == "cate" and settings.get("encoder") == "small"
        if encoder and uses_default:
            return replace(self, changes=(*self.changes, ("encoder", encoder)))
        return self

    def describe(self, space: str) -> str:
        """Spell out the changed settings and those of Table 4, such as "delta=0.4 k=1.4"."""
        settings = self.settings(space)
        shown: set[str | None] = {name for name, _ in self.changes}
        if method(self.algorithm).has_predictor:
            shown |= {"delta", _VARIED_IN_TABLE_4.get(vars(settings)["predictor"])}
        words = [
            f"{setting.name}={getattr(settings, setting.name)}"
            for setting in fields(settings)
            if setting.name in shown
        ]
        if self.pays_repeats:
            words.append("pays_repeats")
        return " ".join(words)


@lru_cache(maxsize=1024)
def _settings(configuration: Configuration, space: str, defaults: Settings) -> Settings:
    """Check the settings once, and not for every seed. `defaults` only keys the cache."""
    return paper_settings(configuration.algorithm, space, dict(configuration.changes))


def configure(algorithm: str, **settings: Setting) -> Configuration:
    """Make a configuration, leaving out what is the default on every benchmark.

    Equal configurations then look alike, so their runs are made and stored once.
    """
    defaults = [paper_settings(algorithm, space) for space in ("101", "301")]
    changes = (
        (name, value)
        for name, value in settings.items()
        if any(value != getattr(default, name) for default in defaults)
    )
    return Configuration(algorithm, tuple(sorted(changes)))
