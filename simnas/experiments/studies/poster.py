"""The experiments of CATE's poster, and ours on what its encoder learned: who is compared."""

from typing import NamedTuple

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.studies.ablation import Claim

CATE_SEEDS = 50  # about 20 minutes on two cores
CATE_QUERIES = {"101": 150, "301": 100}
TITLES = {
    "cate-encodings": "Encodings under the three subroutines",
    "cate-search": "CATE's searches and other methods",
    "cate-outside": "Outside the training space",
    "cate-learning": "What pre-training adds",
    "cate-metric": "CATE's distance and Jaccard's in the similarity network",
}
ENCODINGS = {
    "adjacency": "Adjacency",
    "paths": "Path",
    "truncated": "Truncated path",
    "extended": "Extended path",
    "cate": "CATE",
}
# The encoder and its readout. Each differs from the first in one way, but for the last.
ENCODERS = {
    "Pre-trained": ("small", "default"),
    "Untrained": ("untrained", "default"),
    "Random pairs": ("random-pairs", "default"),
    "Indirect masks": ("indirect", "default"),
    "Last node": ("small", "last"),
    "Indirect masks, last node": ("indirect", "last"),
}


class Arm(NamedTuple):
    label: str
    configuration: Configuration
    colour: str


Panels = dict[str, list[Arm]]


def panels(figure: str, space: str) -> Panels:
    """By title. Some figures have none for 301."""
    if figure == "cate-search":
        return {"": _methods(space)}
    if figure == "cate-metric":
        return {method(name).label: _metrics(name) for name in ("suade-wa", "suals-wa", "suals-rg")}
    of_101 = {"cate-encodings": _subroutines, "cate-outside": _outside, "cate-learning": _learning}
    return of_101[figure]() if space == "101" else {}


def _subroutines() -> Panels:
    def arms(name: str, plain: str | None = None, **settings: str) -> list[Arm]:
        # The plain baselines draw and mutate the adjacency matrix and the operations themselves.
        return [
            Arm(
                label,
                Configuration(plain)
                if plain and encoding == "adjacency"
                else configure(name, encoding=encoding, **settings),
                encoding,
            )
            for encoding, label in ENCODINGS.items()
        ]

    return {
        "Sample: random search": arms("cate-rs", "rs"),
        "Perturb: regularized evolution": arms("cate-re", "re"),
        "Perturb: local search": arms("cate-ls", "ls"),
        "Predict: neural network": arms("cate-dngo", predictor="neural"),
        "Predict: Gaussian process": arms("cate-dngo", predictor="gp"),
        "Predict: DNGO": arms("cate-dngo", "dngo"),
    }


def _methods(space: str) -> list[Arm]:
    names = ["cate-dngo-ls", "cate-dngo", "cate-ls", "dngo", "bananas", "subo", "suals-wa"]
    names += ["suade-wa", "ls", "re", "rs"]
    arms = [Arm(method(name).label, Configuration(name), name) for name in names]
    if space == "301":  # what the pool alone gives, whose genotypes have two equal cells
        arms.append(Arm("Random in the pool", Configuration("cate-rs"), "cate-rs"))
    return arms


def _outside() -> Panels:
    settings = {"predictor": "linear", "subset": "six-vertices"}
    unseen = configure("cate-dngo", encoder="small-cells", **settings)
    untrained = configure("cate-dngo", encoder="untrained", **settings)
    return {
        "Cells of 6 vertices and 7 to 9 edges": [
            Arm("CATE, pre-trained on up to 7 edges", unseen, "cate"),
            Arm("CATE, untrained", untrained, "Untrained"),
            Arm("Adjacency", configure("dngo", **settings), "adjacency"),
        ]
    }


def _learning() -> Panels:
    return {
        method(name).label: [
            Arm(label, configure(name, encoder=encoder, readout=readout), label)
            for label, (encoder, readout) in ENCODERS.items()
        ]
        for name in ("cate-dngo-ls", "cate-ls")
    }


def _metrics(name: str) -> list[Arm]:
    return [
        Arm("Jaccard", Configuration(name), "extended"),
        Arm("CATE", configure(name, encoding="cate"), "cate"),
    ]


def cate_claims(figure: str, space: str) -> list[Claim]:
    """In each panel, the first arm against the others; for encodings, CATE against them."""
    found = []
    for title, arms in panels(figure, space).items():
        first, *others = arms[::-1] if figure == "cate-encodings" else arms
        prefix = f"{title}: " * bool(title and figure != "cate-outside")
        for other in others:
            text = f"{prefix}{first.label} beats {other.label}"
            found.append(Claim(text, first.configuration, other.configuration))
            if figure == "cate-metric":
                text = f"{prefix}{first.label} predicts better than {other.label}"
                found.append(found[-1]._replace(text=text, measure="kendall"))
    return found
