"""Writes a classifier as a model that runs without simnas, after checking it."""

import io
import json
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from simnas.support.errors import InputError, require_extra
from simnas.support.files import replacing
from simnas.training.classifier import Blueprint, Classifier
from simnas.training.images.scale import were_bytes

INPUT, OUTPUT, CLASSES = "pixels", "probabilities", "classes"
CHECKED_BATCHES = (1, 2, 13)
_TRACED_BATCH = 3  # PyTorch would take a batch of one for a fixed size.
# PyTorch 2.7 cannot export a size that has no upper bound.
_ANY_BATCH = ({0: torch.export.Dim("batch", min=1, max=2**31)},)
# The logarithms of two probabilities may differ by this much, for each unit of the largest logit.
_TOLERANCE = 1e-3
_LEAST_PROBABILITY = 1e-20  # Runtimes differ in how they round smaller ones to zero.


class _Deployed(nn.Module):
    """The whole way from raw pixels to the probabilities of the classes."""

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, pixels: Tensor) -> Tensor:
        return self.classifier(pixels.float()).softmax(1)


class _Opened(NamedTuple):
    """A model as its user will have it: read from the file's bytes by the format's own runtime."""

    run: Callable[[NDArray[Any]], NDArray[Any]]
    classes: list[str]


def export(classifier: Classifier, path: Path) -> float:
    """Write the format that the suffix names, and return the greatest error in a probability.

    A model that does not agree with `classifier` is refused, and `path` is then left as it was.
    """
    suffix = path.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"{path} must end in .onnx, or in .pt2 for a torch.export program")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the file to write")
    if suffix == ".onnx":
        require_extra("onnx", "writing ONNX")
    encoded, opened = _FORMATS[suffix]
    example = torch.from_numpy(_random_images(classifier.blueprint, _TRACED_BATCH))
    with _without_chatter():
        content = encoded(_Deployed(classifier).eval(), example, json.dumps(classifier.classes))
        error = _checked_error(opened(content), classifier)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return error


def input_type(blueprint: Blueprint) -> np.dtype[Any]:
    """Return the type of the model's pixels: bytes, unless those cannot hold the training's."""
    is_bytes = were_bytes(blueprint.mean, blueprint.deviation, blueprint.pixel_range)
    return np.dtype(np.uint8 if is_bytes else np.float32)


def _random_images(blueprint: Blueprint, count: int) -> NDArray[Any]:
    """Return noise with the mean and the deviation of the training images."""
    noise = np.random.default_rng(count).normal(size=(count, *blueprint.shape))
    mean, deviation = np.array([blueprint.mean, blueprint.deviation])[..., None, None]
    pixels, kind = mean + deviation * noise, input_type(blueprint)
    return (pixels.clip(0, 255) if kind == np.uint8 else pixels).astype(kind)


def _checked_error(model: _Opened, classifier: Classifier) -> float:
    """Return the model's greatest error in a probability, unless it is more than rounding."""
    if model.classes != classifier.classes:
        raise InputError("the exported model has other class names, so nothing was written")
    errors = []
    for count in CHECKED_BATCHES:
        pixels = _random_images(classifier.blueprint, count)
        with torch.no_grad():
            logits = classifier(torch.from_numpy(pixels))
        expected, given = logits.softmax(1).numpy(), model.run(pixels)
        # On noise a network is often sure of one class, and only logarithms then show a fault.
        ours, theirs = (np.log(np.maximum(each, _LEAST_PROBABILITY)) for each in (expected, given))
        allowed = _TOLERANCE * max(float(logits.abs().max()), 1)
        if given.shape != expected.shape or not np.abs(ours - theirs).max() <= allowed:
            raise InputError(
                f"the exported model differs from the original on a batch of {count}, so nothing "
                "was written; upgrade PyTorch and its exporter, or try the other format"
            )
        errors.append(float(np.abs(given - expected).max()))
    return max(errors)


def _as_onnx(model: nn.Module, example: Tensor, classes: str) -> bytes:
    program = torch.onnx.export(
        model,
        (example,),
        input_names=[INPUT],
        output_names=[OUTPUT],
        dynamic_shapes=_ANY_BATCH,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    program.model.metadata_props[CLASSES] = classes
    # The exporter's notes hold this machine's paths, and can outweigh a small network.
    program.model.graph.metadata_props.clear()
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    return program.model_proto.SerializeToString()


def _open_onnx(content: bytes) -> _Opened:
    from onnxruntime import InferenceSession  # It is an extra, which the other format does without.

    session = InferenceSession(content, providers=["CPUExecutionProvider"])
    classes = json.loads(session.get_modelmeta().custom_metadata_map[CLASSES])
    return _Opened(lambda pixels: session.run([OUTPUT], {INPUT: pixels})[0], classes)


def _as_program(model: nn.Module, example: Tensor, classes: str) -> bytes:
    program, file = torch.export.export(model, (example,), dynamic_shapes=_ANY_BATCH), io.BytesIO()
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # It holds this machine's paths.
    torch.export.save(program, file, extra_files={CLASSES: classes})
    return file.getvalue()


def _open_program(content: bytes) -> _Opened:
    extras = {CLASSES: ""}
    module = torch.export.load(io.BytesIO(content), extra_files=extras).module()
    return _Opened(
        lambda pixels: module(torch.from_numpy(pixels)).detach().numpy(),
        json.loads(extras[CLASSES]),
    )


_FORMATS = {".onnx": (_as_onnx, _open_onnx), ".pt2": (_as_program, _open_program)}


@contextmanager
def _without_chatter() -> Iterator[None]:
    """Hide the exporter's notes on its own internals. The check speaks for the result."""
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.setLevel(level)
