"""Search a NAS-Bench-201 cell together with its training settings, on scikit-learn's digits.

It needs the torch extra and scikit-learn. The number of trials may follow.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from simnas import Float, ImageData, Int, ParameterSpace, Search, Trainer, draw_cell, get_space

digits = load_digits()
np.savez("digits.npz", images=digits.images, labels=digits.target)
data = ImageData.load("digits.npz")

space = ParameterSpace(
    {
        "cell": get_space("201").where(lambda cell: cell.parameters <= 900_000),
        "width": Int(6, 16),
        "rate": Float(1e-3, 1, log=True),
        "weight_decay": Float(1e-6, 1e-2, log=True),
    }
)


def trainer_for(choice: Mapping[str, Any]) -> Trainer:
    settings = {name: value for name, value in choice.items() if name != "cell"}
    return Trainer(data, depth=1, epochs=3, **settings)


def validation_accuracy(choice: Mapping[str, Any]) -> float:
    return trainer_for(choice)(choice["cell"])


trials = int(sys.argv[1]) if sys.argv[1:] else 25
best = Search(space, direction="maximize").run(validation_accuracy, queries=trials)
print(f"Best of {trials} trials, with a validation accuracy of {best.value:.1%}:", best.cell)

classifier = trainer_for(best.cell).retrain(best.cell["cell"], epochs=6)
print(f"Test accuracy after 6 epochs: {classifier.accuracy(data.test):.1%}")
draw_cell(best.cell, "best-cell.png")
