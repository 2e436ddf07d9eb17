"""From a folder of images to an ONNX file of at most 64 kB, which onnxruntime then runs.

It needs the onnx extra. Options of simnas images may follow.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image
from sklearn.datasets import load_digits

from simnas import main

MOST_BYTES = 64_000
# A parameter takes four bytes, and the rest of the file is left for the network's graph.
MOST_PARAMETERS = 10_000
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]

digits = load_digits()
for number, (image, digit) in enumerate(zip(digits.images, digits.target, strict=True)):
    folder = Path("digits", NAMES[digit])
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray((image * 255 / 16).astype(np.uint8)).save(folder / f"{number}.png")

search = ["images", "digits", "--out", "small-search", "--trials", "10", *sys.argv[1:]]
for command in (
    [*search, "--limit", f"params<={MOST_PARAMETERS}"],
    ["export", "small-search", "digits.onnx"],
):
    if status := main(command):
        sys.exit(status)

size = Path("digits.onnx").stat().st_size
if size > MOST_BYTES:
    sys.exit(f"digits.onnx has {size:,} bytes; lower MOST_PARAMETERS")

# From here on, neither simnas nor PyTorch is needed.
session = onnxruntime.InferenceSession("digits.onnx")
classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
pixels = np.asarray(Image.open("digits/three/3.png"))[None, None]  # (batch, channel, height, width)
(probabilities,) = session.run(None, {"pixels": pixels})
print(f"digits/three/3.png shows a {classes[probabilities.argmax()]} ({probabilities.max():.1%})")
