"""Reads the trees of pickled XGBoost 1.0-1.2 and LightGBM boosters, without those libraries."""

import io
import re
import struct
from typing import Any, NamedTuple

import numpy as np

from simnas.benchmarks.formats.inert_pickle import Holder, read_inert
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError

LEAF = -1
_XGBOOST_NODE = np.dtype(
    [("parent", "<i4"), ("left", "<i4"), ("right", "<i4"), ("feature", "<u4"), ("value", "<f4")]
)


class Tree(NamedTuple):
    """Node 0 is the root. Go left if the feature is at most the node's value."""

    left: Ints  # LEAF for a leaf, whose value is its prediction
    right: Ints
    feature: Ints
    value: Floats


class Booster(NamedTuple):
    trees: list[Tree]
    base: float
    feature_count: int
    precision: type[np.floating[Any]]
    """The library rounds features to this type before it compares them."""


def read_booster(data: bytes) -> Booster:
    pickled = read_inert(data)
    state = pickled.state if isinstance(pickled, Holder) and isinstance(pickled.state, dict) else {}
    handle = state.get("handle", state.get("_handle"))
    try:
        if isinstance(handle, str):
            return _read_lightgbm(handle, state.get("best_iteration") or 0)
        if isinstance(handle, Holder | bytearray):
            return _read_xgboost(handle.arguments[0] if isinstance(handle, Holder) else handle)
    except (ValueError, TypeError, LookupError, OverflowError, struct.error) as error:
        raise InputError(f"its trees are truncated, or in another format ({error})") from None
    raise InputError("it holds neither an XGBoost nor a LightGBM booster")


def _read_xgboost(raw: bytes | bytearray) -> Booster:
    stream = io.BytesIO(raw)

    def unpack(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))

    for prefix, length in ((b"CONFIG-offset:", 22), (b"binf", 4)):
        if raw.startswith(prefix, stream.tell()):
            stream.seek(length, io.SEEK_CUR)
    base, feature_count = unpack("<fI128x")
    objective, kind = (stream.read(unpack("<Q")[0]) for _ in range(2))
    if objective not in (b"reg:squarederror", b"reg:linear") or kind != b"gbtree":
        raise ValueError("not the regression trees of XGBoost 1")
    trees = []
    for _ in range(unpack("<i156x")[0]):
        (count,) = unpack("<4xI140x")
        nodes = np.frombuffer(stream.read(20 * count), _XGBOOST_NODE, count)
        unpack(f"{16 * count}x")  # their statistics
        left, right = nodes["left"].astype(np.int64), nodes["right"].astype(np.int64)
        feature, value = (
            (nodes["feature"] & 0x7FFFFFFF).astype(np.int64),
            nodes["value"].astype(float),
        )
        # XGBoost goes left if x < threshold.
        trees.append(
            Tree(left, right, feature, np.where(left == LEAF, value, np.nextafter(value, -np.inf)))
        )
    return Booster(trees, base, feature_count, np.float32)


def _read_lightgbm(text: str, best_iteration: int) -> Booster:
    model, end, _ = text.partition("\nend of trees")
    header, *blocks = (
        dict(re.findall(r"^(\w+)=(.*)", part, re.M)) for part in model.split("\nTree=")
    )
    if not end or header["objective"] != "regression":
        raise ValueError("not the whole text of LightGBM regression trees")
    trees = [
        _lightgbm_tree(block)
        for block in (blocks[:best_iteration] if best_iteration > 0 else blocks)
    ]
    return Booster(trees, 0.0, int(header["max_feature_idx"]) + 1, np.float64)


def _lightgbm_tree(block: dict[str, str]) -> Tree:
    def column(name: str, kind: type) -> Any:
        return np.array(block.get(name, "").split(), kind)

    decisions = column("decision_type", np.int64)
    if (decisions & 1).any() or (decisions >> 2 == 1).any():
        raise ValueError("it has categorical splits, or treats zero as missing")
    leaves, thresholds = column("leaf_value", float), column("threshold", float)
    padding = np.full(len(leaves), LEAF)
    # A negative child c is leaf ~c. Leaves come after the splits.
    left, right = (
        np.append(np.where(child < 0, len(thresholds) + ~child, child), padding)
        for child in (column("left_child", np.int64), column("right_child", np.int64))
    )
    feature = np.append(column("split_feature", np.int64), padding)
    return Tree(left, right, feature, np.append(thresholds, leaves))
