"""Support vector machines that scikit-learn really trains, on data that it ships."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import hinge_loss, mean_absolute_error
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from simnas import Float, FunctionBenchmark, Int, ParameterSpace

Cell = Mapping[str, Any]

_MOST_ITERATIONS = 3000  # This keeps the worst settings from taking seconds.
_TOLERANCE = 1e-4


def svr_on_diabetes(reference: float) -> FunctionBenchmark:
    features, targets = map(scale, load_diabetes(return_X_y=True))

    def error(cell: Cell) -> float:
        return mean_absolute_error(targets, _held_out(SVR, cell, features, targets, "predict"))

    ranges = _ranges() | {"epsilon": Float(1e-3, 3, log=True)}
    return _benchmark(ranges, error, reference, "absolute error of SVR on the diabetes data")


def svc_on_cancer(reference: float) -> FunctionBenchmark:
    raw, labels = load_breast_cancer(return_X_y=True)
    features = scale(raw)

    def loss(cell: Cell) -> float:
        return hinge_loss(labels, _held_out(SVC, cell, features, labels, "decision_function"))

    return _benchmark(_ranges(), loss, reference, "hinge loss of SVC on the breast cancer data")


def _ranges() -> dict[str, Any]:
    return {
        "C": Float(1e-2, 1e3, log=True),
        "gamma": Float(1e-5, 1, log=True),
        "kernel": ["rbf", "poly", "sigmoid"],
        "coef0": Float(-1, 2, when={"kernel": ["poly", "sigmoid"]}),
        "degree": Int(2, 4, when={"kernel": ["poly"]}),
    }


def _held_out(
    kind: type, cell: Cell, features: np.ndarray, targets: np.ndarray, method: str
) -> np.ndarray:
    """Return each sample's prediction by a model that was trained on the other two folds."""
    model, folds = kind(**cell, max_iter=_MOST_ITERATIONS), KFold(3, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return cross_val_predict(model, features, targets, cv=folds, method=method)


def _benchmark(
    ranges: Mapping[str, Any], objective: Callable[[Cell], float], reference: float, what: str
) -> FunctionBenchmark:
    return FunctionBenchmark(
        ParameterSpace(ranges),
        objective,
        direction="minimize",
        optimum=reference,
        tolerance=_TOLERANCE,
        source=f"real trainings: the 3-fold {what}, with regret from the best value known",
    )
