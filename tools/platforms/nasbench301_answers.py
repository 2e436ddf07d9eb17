"""The half of `tools.platforms.nasbench301_package` that runs beside the package, in Python 3.7.

It saves small models in the official layout, with the libraries of the official ones' time. Then
it has the package load them, and writes down its answers.
"""

from __future__ import annotations

import json
import pickle
import sys
from collections import namedtuple
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import lightgbm
import numpy as np
import xgboost

Genotype = namedtuple("Genotype", "normal normal_concat reduce reduce_concat")
_MEMBERS, _TREES = 10, 60
# The package imports these for its neural models. Its tree models only seed PyTorch.
_NEURAL_MODULES = (
    "torch",
    "torch.backends",
    "torch.backends.cudnn",
    "nasbench301.surrogate_models.bananas.bananas",
    "nasbench301.surrogate_models.bananas.bananas_utils",
    "nasbench301.surrogate_models.gnn.gnn",
)


def save_member(folder: Path, kind: str, model: Any) -> None:
    folder.mkdir(parents=True)
    (folder / "surrogate_model.model").write_bytes(pickle.dumps(model))
    (folder / "model_config.json").write_text(json.dumps({"model": kind}))
    (folder / "data_config.json").write_text(json.dumps({"seed": 0}))


def save_models(data: Any, accuracy: Path, runtime: Path) -> None:
    for seed in range(_MEMBERS):
        settings = {"seed": seed, "colsample_bytree": 0.25, "nthread": 1, "verbosity": 0}
        percent = xgboost.DMatrix(data["columns"], data["percent"])
        save_member(accuracy / str(seed), "xgb", xgboost.train(dict(settings), percent, _TREES))
        seconds = lightgbm.Dataset(data["columns"], data["seconds"])
        save_member(
            runtime / str(seed), "lgb_time", lightgbm.train(dict(settings), seconds, _TREES)
        )


def main(folder: Path) -> None:
    sys.modules.update({name: MagicMock() for name in _NEURAL_MODULES})
    import nasbench301

    ensembles = folder / "models/xgb_v1.0", folder / "models/lgb_runtime_v1.0"
    save_models(np.load(folder / "training.npz"), *ensembles)
    models = [nasbench301.load_ensemble(str(path)) for path in ensembles]
    genotypes = [Genotype(*each) for each in json.loads((folder / "genotypes.json").read_text())]
    answers = [
        [
            float(model.predict(config=genotype, representation="genotype", with_noise=False))
            for model in models
        ]
        for genotype in genotypes
    ]
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
