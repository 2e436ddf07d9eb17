"""Search named choices with a real training function and a journal. Needs scikit-learn.

Stop it and run it again: it goes on where it was.
"""

from collections.abc import Mapping
from typing import Any

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from simnas import CategoricalSpace, Search

images, labels = load_digits(return_X_y=True)
x_train, x_valid, y_train, y_valid = train_test_split(images / 16, labels, random_state=0)

space = CategoricalSpace(
    {
        "depth": [1, 2, 3],
        "width": [16, 32, 64],
        "activation": ["relu", "tanh", "logistic"],
        "rate": [0.001, 0.003, 0.01, 0.03],
    }
)


def train(cell: Mapping[str, Any]) -> float:
    layers = [cell["width"]] * cell["depth"]
    model = MLPClassifier(
        layers, cell["activation"], learning_rate_init=cell["rate"], random_state=0
    )
    for _ in range(10):
        model.partial_fit(x_train, y_train, classes=range(10))
    return model.score(x_valid, y_valid)


print("Best:", Search(space, direction="maximize", journal="digits.jsonl").run(train, queries=30))
