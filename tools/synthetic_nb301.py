"""Writes a zip in the layout of the official NAS-Bench-301 models, from trees that XGBoost trains.

The targets are the built-in surrogate's. The zip stands in for the official one in tests and
benchmarks.
"""

import json
import pickle
import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xgboost

from simnas.benchmarks.nb301.columns import CONSTANTS, variable_columns
from simnas.benchmarks.nb301.simulated import Simulated301
from simnas.spaces import get_space
from simnas.spaces.darts.graph import decode_keys
from simnas.support.arrays import Floats, Ints

# The tree settings of the official accuracy models.
_SETTINGS = {"max_depth": 13, "min_child_weight": 39, "colsample_bytree": 0.25, "eta": 0.1}


def random_keys(count: int, seed: int) -> Ints:
    return decode_keys(np.random.default_rng(seed).random((count, 32)))


def official_columns(keys: Ints) -> Floats:
    columns = variable_columns(keys).astype(float)
    columns[:, list(CONSTANTS)] = list(CONSTANTS.values())
    return columns


def train(genotypes: int, trees: int, seed: int, seconds: bool = False) -> xgboost.Booster:
    keys = random_keys(genotypes, seed)
    scores = Simulated301(get_space("301")).predict(keys)
    data = xgboost.DMatrix(official_columns(keys), scores[:, 2] if seconds else 100 * scores[:, 0])
    return xgboost.train(_SETTINGS | {"seed": seed}, data, trees)


def repeated(booster: xgboost.Booster, times: int) -> xgboost.Booster:
    """As large as a model that was trained that many times as long."""
    saved = json.loads(booster.save_raw("json"))
    model = saved["learner"]["gradient_booster"]["model"]
    model["trees"] = [tree | {"id": at} for at, tree in enumerate(model["trees"] * times)]
    count = len(model["trees"])
    model["gbtree_model_param"]["num_trees"] = str(count)
    model["tree_info"], model["iteration_indptr"] = [0] * count, list(range(count + 1))
    return xgboost.Booster(model_file=bytearray(json.dumps(saved).encode()))


def as_old_pickle(booster: xgboost.Booster) -> bytes:
    """What XGBoost 1.0 would have pickled."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    base = float(learner["learner_model_param"]["base_score"].strip("[]"))
    raw = bytearray(b"binf" + struct.pack("<fI128x", base, 56))
    for name in (b"reg:squarederror", b"gbtree"):
        raw += struct.pack("<Q", len(name)) + name
    raw += struct.pack("<i156x", len(trees))
    for tree in trees:
        links = [
            tree[name] for name in ("parents", "left_children", "right_children", "split_indices")
        ]
        nodes = np.array([*links, np.array(tree["split_conditions"], "<f4").view("<i4")], "<i4").T
        raw += struct.pack("<ii140x", 1, len(nodes)) + nodes.tobytes() + bytes(16 * len(nodes))
    state = pickle.dumps({"handle": raw}, protocol=3)[2:-1]
    return b"\x80\x03cxgboost.core\nBooster\n)\x81" + state + b"b."


def write_zip(path: Path, accuracy: Sequence[bytes], runtime: Sequence[bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("nb_models/gnn_gin_v1.0/0/surrogate_model.model", b"not read")
        for ensemble, members in (("xgb_v1.0", accuracy), ("lgb_runtime_v1.0", runtime)):
            for number, member in enumerate(members):
                archive.writestr(f"nb_models/{ensemble}/run/{number}/surrogate_model.model", member)
    return path
