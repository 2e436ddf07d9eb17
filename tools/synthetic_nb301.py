"""Writes a zip in the layout of the official NAS-Bench-301 models, from trees that XGBoost trains.

The targets are the simulation's. The zip stands in for the official one in tests and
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

from simnas.benchmarks.base import SECONDS, VALID
from simnas.benchmarks.nb301.columns import COLUMNS, CONSTANTS, variable_columns
from simnas.benchmarks.nb301.official import ACCURACY_MEMBERS
from simnas.benchmarks.nb301.simulated import Simulated301
from simnas.spaces import get_space
from simnas.spaces.darts.graph import EDGES, decode_keys
from simnas.support.arrays import Floats, Ints

# These are the tree settings of the official accuracy models.
_SETTINGS = {"max_depth": 13, "min_child_weight": 39, "colsample_bytree": 0.25, "eta": 0.1}
_STATISTICS_BYTES = 16  # XGBoost stores these for each node.


def random_keys(count: int, seed: int) -> Ints:
    """Return the keys of random genotypes. Each edge has a gene for source and for operation."""
    return decode_keys(np.random.default_rng(seed).random((count, 2 * EDGES)))


def official_columns(keys: Ints) -> Floats:
    """Return the official models' whole input, with the constant columns filled in."""
    columns = variable_columns(keys).astype(float)
    columns[:, list(CONSTANTS)] = list(CONSTANTS.values())
    return columns


def train(genotypes: int, trees: int, seed: int, seconds: bool = False) -> xgboost.Booster:
    """Fit trees to the simulated percentages of random genotypes, or else to their seconds."""
    keys = random_keys(genotypes, seed)
    scores = Simulated301(get_space("301")).predict(keys)
    targets = scores[:, SECONDS] if seconds else 100 * scores[:, VALID]
    data = xgboost.DMatrix(official_columns(keys), targets)
    return xgboost.train(_SETTINGS | {"seed": seed}, data, trees)


def repeated(booster: xgboost.Booster, times: int) -> xgboost.Booster:
    """Return a booster as large as one that was trained that many times as long."""
    saved = json.loads(booster.save_raw("json"))
    model = saved["learner"]["gradient_booster"]["model"]
    model["trees"] = [tree | {"id": at} for at, tree in enumerate(model["trees"] * times)]
    count = len(model["trees"])
    model["gbtree_model_param"]["num_trees"] = str(count)
    model["tree_info"], model["iteration_indptr"] = [0] * count, list(range(count + 1))
    return xgboost.Booster(model_file=bytearray(json.dumps(saved).encode()))


def as_old_pickle(booster: xgboost.Booster) -> bytes:
    """Return the bytes that XGBoost 1.0 would have pickled for these trees."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    base = float(learner["learner_model_param"]["base_score"].strip("[]"))
    raw = bytearray(b"binf" + struct.pack("<fI128x", base, COLUMNS))
    for name in (b"reg:squarederror", b"gbtree"):
        raw += struct.pack("<Q", len(name)) + name
    raw += struct.pack("<i156x", len(trees))
    for tree in trees:
        links = [
            tree[name] for name in ("parents", "left_children", "right_children", "split_indices")
        ]
        bits_of_values = np.array(tree["split_conditions"], "<f4").view("<i4")
        nodes = np.array([*links, bits_of_values], "<i4").T
        raw += (
            struct.pack("<ii140x", 1, len(nodes))
            + nodes.tobytes()
            + bytes(_STATISTICS_BYTES * len(nodes))
        )
    # Today's Booster would pickle another state, so the object is spelled out in opcodes.
    start = pickle.PROTO + bytes([3])
    state = pickle.dumps({"handle": raw}, protocol=3).removeprefix(start).removesuffix(pickle.STOP)
    new_booster = pickle.GLOBAL + b"xgboost.core\nBooster\n" + pickle.EMPTY_TUPLE + pickle.NEWOBJ
    return start + new_booster + state + pickle.BUILD + pickle.STOP


def write_zip(path: Path, accuracy: Sequence[bytes], runtime: Sequence[bytes]) -> Path:
    """Write both ensembles' pickles, beside a model that readers must skip. Return `path`."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("nb_models/gnn_gin_v1.0/0/surrogate_model.model", b"not read")
        for ensemble, members in (("xgb_v1.0", accuracy), ("lgb_runtime_v1.0", runtime)):
            for number, member in enumerate(members):
                archive.writestr(f"nb_models/{ensemble}/run/{number}/surrogate_model.model", member)
    return path


def write_official_size(path: Path) -> xgboost.Booster:
    """Write a zip whose ten accuracy models have 2,000 trees each. Return that model."""
    booster = repeated(train(genotypes=50_000, trees=200, seed=0), times=10)
    runtime = as_old_pickle(train(genotypes=1000, trees=1, seed=0, seconds=True))
    write_zip(path, [as_old_pickle(booster)] * ACCURACY_MEMBERS, [runtime])
    return booster
