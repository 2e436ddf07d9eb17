"""An algorithm with its settings, and the paper's grid of them."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import product

from simnas.algorithms.catalogue import Method, method, paper_settings
from simnas.algorithms.settings import NetworkSettings, Settings


@dataclass(frozen=True)
class Configuration:
    algorithm: str
    changes: tuple[tuple[str, bool | int | float | str], ...] = ()
    """The settings that differ from the paper's."""
    pays_repeats: bool = False
    """For the ablation: a known cell costs what it did the first time."""

    @property
    def is_default(self) -> bool:
        return not (self.changes or self.pays_repeats)

    def settings(self, space: str) -> Settings:
        return _settings(self, space, method(self.algorithm))

    def with_encoder(self, encoder: str | None) -> "Configuration":
        """With that encoder, if it would use the default one."""
        settings = vars(self.settings(""))
        if encoder and (settings.get("encoding"), settings.get("encoder")) == ("cate", "small"):
            return replace(self, changes=(*self.changes, ("encoder", encoder)))
        return self

    def describe(self, space: str) -> str:
        """The changed settings, and those of Table 4, like "delta=0.4 k=1.4"."""
        settings, shown = self.settings(space), {name for name, _ in self.changes}
        if isinstance(settings, NetworkSettings):
            shown |= {"delta", *{"wa": ["k"], "rg": ["n_min"]}.get(settings.predictor, [])}
        names = [setting.name for setting in fields(settings) if setting.name in shown]
        words = [f"{name}={getattr(settings, name)}" for name in names]
        return " ".join(words + ["pays_repeats"] * self.pays_repeats)


@lru_cache(maxsize=1024)
def _settings(configuration: Configuration, space: str, defaults: Method) -> Settings:
    """Checked once, and not for each seed. `defaults` is there to key the cache."""
    return paper_settings(configuration.algorithm, space, dict(configuration.changes))


def configure(algorithm: str, **settings: bool | int | float | str) -> Configuration:
    """Settings that are the default everywhere are left out, so equal runs are stored once."""
    defaults = [paper_settings(algorithm, space) for space in ("101", "301")]
    changes = (
        (name, value)
        for name, value in settings.items()
        if any(value != getattr(default, name) for default in defaults)
    )
    return Configuration(algorithm, tuple(sorted(changes)))


def grid(algorithm: str) -> list[Configuration]:
    """The robustness analysis of Section VI."""
    if algorithm.endswith("-rg"):
        pairs = product((0.3, 0.4, 0.5, 0.6, 0.7), (20, 25, 30, 35, 40))
        return [configure(algorithm, delta=delta, n_min=n_min) for delta, n_min in pairs]
    points = list(product((0.3, 0.4, 0.5, 0.6), (1.0, 1.2, 1.4, 1.6)))
    if algorithm == "suals-wa":
        points.append((0.7, 1.0))  # Table 4's best setting lies outside the stated grid
    return [configure(algorithm, delta=delta, k=k) for delta, k in points]


def has_predictor(algorithm: str) -> bool:
    return method(algorithm).has_predictor
