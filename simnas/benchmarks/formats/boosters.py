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

# These are the parts of XGBoost's binary format. An `x` skips bytes that we do not need.
_XGBOOST_PREFIXES = {b"CONFIG-offset:": 22, b"binf": 4}  # Each is optional, and has this length.
_XGBOOST_LEARNER = "<fI128x"  # This holds the base score and the number of features.
_XGBOOST_TEXT_LENGTH = "<Q"
_XGBOOST_TREE_COUNT = "<i156x"
_XGBOOST_NODE_COUNT = "<4xI140x"
_XGBOOST_STATISTICS_BYTES = 16  # Each node has these, after all of the tree's nodes.
_XGBOOST_FEATURE_MASK = 0x7FFFFFFF  # The top bit says which way a missing value goes.
_XGBOOST_NODE = np.dtype(
    [("parent", "<i4"), ("left", "<i4"), ("right", "<i4"), ("feature", "<u4"), ("value", "<f4")]
)

# In LightGBM's `decision_type`, bit 0 marks a categorical split and bits 2-3 say what is missing.
_CATEGORICAL_BIT = 1
_MISSING_SHIFT, _ZERO_IS_MISSING = 2, 1


class Tree(NamedTuple):
    """A regression tree, as arrays with an entry for each node. Node 0 is the root.

    A walk goes left if the node's feature is at most its value. A leaf has LEAF for its left child,
    and its value is the prediction.
    """

    left: Ints
    right: Ints
    feature: Ints
    value: Floats


class Booster(NamedTuple):
    """Boosted trees, whose prediction is `base` plus the sum of the trees' predictions."""

    trees: list[Tree]
    base: float
    feature_count: int
    precision: type[np.floating[Any]]
    """The library rounds features to this type before it compares them."""


def read_booster(data: bytes) -> Booster:
    """Return the trees in the bytes of a pickled booster of either library."""
    pickled = read_inert(data)
    state = {}
    if isinstance(pickled, Holder) and isinstance(pickled.state, dict):
        state = pickled.state
    # The handle is the saved model: text from LightGBM, and a bytearray from XGBoost.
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
    for prefix, length in _XGBOOST_PREFIXES.items():
        if raw.startswith(prefix, stream.tell()):
            stream.seek(length, io.SEEK_CUR)
    base, feature_count = _unpack(stream, _XGBOOST_LEARNER)
    objective = _read_text(stream)
    kind = _read_text(stream)
    if objective not in (b"reg:squarederror", b"reg:linear") or kind != b"gbtree":
        raise ValueError("not the regression trees of XGBoost 1")
    (tree_count,) = _unpack(stream, _XGBOOST_TREE_COUNT)
    trees = [_xgboost_tree(stream) for _ in range(tree_count)]
    return Booster(trees, base, feature_count, np.float32)


def _xgboost_tree(stream: io.BytesIO) -> Tree:
    (count,) = _unpack(stream, _XGBOOST_NODE_COUNT)
    nodes = np.frombuffer(stream.read(_XGBOOST_NODE.itemsize * count), _XGBOOST_NODE, count)
    _unpack(stream, f"{_XGBOOST_STATISTICS_BYTES * count}x")
    left, right = nodes["left"].astype(np.int64), nodes["right"].astype(np.int64)
    feature = (nodes["feature"] & _XGBOOST_FEATURE_MASK).astype(np.int64)
    value = nodes["value"].astype(float)
    # XGBoost goes left below its threshold, which means at most the next float down.
    threshold = np.nextafter(value, -np.inf)
    return Tree(left, right, feature, np.where(left == LEAF, value, threshold))


def _unpack(stream: io.BytesIO, layout: str) -> tuple[Any, ...]:
    """Read the next fields. This raises `struct.error` if the stream ends among them."""
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _read_text(stream: io.BytesIO) -> bytes:
    (length,) = _unpack(stream, _XGBOOST_TEXT_LENGTH)
    return stream.read(length)


def _read_lightgbm(text: str, best_iteration: int) -> Booster:
    """Read LightGBM's text: a header and then a block for each tree, all of name=value lines."""
    model, end, _ = text.partition("\nend of trees")
    header, *blocks = (
        dict(re.findall(r"^(\w+)=(.*)", part, re.MULTILINE)) for part in model.split("\nTree=")
    )
    if not end or header["objective"] != "regression":
        raise ValueError("not the whole text of LightGBM regression trees")
    if best_iteration > 0:  # Training stopped early, and LightGBM ignores the later trees.
        blocks = blocks[:best_iteration]
    trees = [_lightgbm_tree(block) for block in blocks]
    return Booster(trees, 0.0, int(header["max_feature_idx"]) + 1, np.float64)


def _lightgbm_tree(block: dict[str, str]) -> Tree:
    """Return a block's tree. LightGBM numbers splits and leaves apart; we put the leaves last."""

    def column(name: str, kind: type) -> Any:
        return np.array(block.get(name, "").split(), kind)

    decisions = column("decision_type", np.int64)
    is_categorical = decisions & _CATEGORICAL_BIT
    zero_is_missing = (decisions >> _MISSING_SHIFT) == _ZERO_IS_MISSING
    if is_categorical.any() or zero_is_missing.any():
        raise ValueError("it has categorical splits, or treats zero as missing")
    leaves, thresholds = column("leaf_value", float), column("threshold", float)
    padding = np.full(len(leaves), LEAF)

    def children(name: str) -> Ints:
        child = column(name, np.int64)
        leaf_number = -child - 1  # The children -1, -2, ... are the leaves 0, 1, ...
        return np.append(np.where(child < 0, len(thresholds) + leaf_number, child), padding)

    left, right = children("left_child"), children("right_child")
    feature = np.append(column("split_feature", np.int64), padding)
    return Tree(left, right, feature, np.append(thresholds, leaves))
