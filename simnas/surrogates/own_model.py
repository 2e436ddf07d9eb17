"""A user's own predictor: any object with `fit` and `predict`, such as a scikit-learn regressor."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from simnas.network import PREDICTED, TRUE, Network
from simnas.predictors import NetworkPredictor
from simnas.spaces.base import UNIT, Cell, Space
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError, excerpt, unknown
from simnas.support.users_code import describe_error, load_object, plain_text

BUILT_IN_PREDICTORS = ("gp", "wa", "rg", "mean", "weighted")
FEWEST_IN_A_SEARCH = 5
"""A search fits a model from this many results on. Five neighbours or folds are usual defaults."""

_SEED_LIMIT = 2**31  # Some libraries keep their seed in a signed 32-bit number.
_SEED_NAME = "random_state"


def is_built_in(predictor: object) -> bool:
    return isinstance(predictor, str) and predictor in BUILT_IN_PREDICTORS


def check_predictor(predictor: object) -> None:
    """Refuse what is neither a built-in predictor's name nor a way to get a model."""
    if not is_built_in(predictor):
        _new_model(predictor, seed=0)


def rows_of(space: Space, cells: Sequence[Cell]) -> Floats:
    """Return the matrix that a model gets: the space's measures, scaled so that a flag is 1."""
    return space.measures(cells) / UNIT


class OwnModel:
    """Fits a new copy of a user's model each time, and checks what it predicts.

    `predictor` is the model, a class or function that makes it, or a text such as "mine.py:Mine".
    """

    def __init__(self, space: Space, predictor: Any, rng: np.random.Generator) -> None:
        self._space, self._predictor = space, predictor
        self._seed = int(rng.integers(_SEED_LIMIT))
        self._model: Any = None

    def fit(self, cells: Sequence[Cell], values: Floats) -> None:
        """Learn those results in place of all earlier ones. If that raises, nothing changes."""
        model = _new_model(self._predictor, self._seed)
        model.fit(self._inputs(model, cells), values.copy())
        self._model = model

    def predict(self, cells: Sequence[Cell]) -> Floats:
        """Return one finite number for each cell, or say what the model returned instead."""
        answer = self._model.predict(self._inputs(self._model, cells))
        try:
            predictions = np.asarray(answer, np.float64)
        except (TypeError, ValueError):
            raise self._refusal(excerpt(answer)) from None
        if answer is None:
            raise self._refusal("None")
        if predictions.shape not in ((len(cells),), (len(cells), 1)):
            raise self._refusal(f"the shape {predictions.shape} for {len(cells)} rows")
        predictions = predictions.ravel()
        if not np.isfinite(predictions).all():
            at = int(np.isfinite(predictions).argmin())
            raise self._refusal(f"{predictions[at]} for the cell {cells[at]}")
        return predictions

    def _inputs(self, model: Any, cells: Sequence[Cell]) -> list[Cell] | Floats:
        if getattr(model, "takes_cells", False):
            return list(cells)
        return rows_of(self._space, cells)

    def _refusal(self, returned: str) -> InputError:
        return InputError(
            f"the predictor {plain_text(self._predictor)} returned {returned}; "
            "its `predict` must return one finite number for each row"
        )


class NetworkModel(NetworkPredictor):
    """Puts a model in the place of WA or RG. It learns from all true nodes, neighbours or not."""

    def __init__(self, model: OwnModel, cells_of: Callable[[Iterable[int]], list[Cell]]) -> None:
        """`cells_of` gives the cells of nodes."""
        self._model, self._cells_of = model, cells_of
        self._fitted_nodes = np.empty(0, np.int64)

    def update(self, network: Network, targets: Ints) -> None:
        targets = targets[network.kinds[targets] == PREDICTED]
        true_nodes = np.flatnonzero(network.kinds[: network.size] == TRUE)
        if len(targets) and len(true_nodes):
            network.values[targets] = self._guesses(targets, true_nodes, network.values[true_nodes])

    def _guesses(self, targets: Ints, true_nodes: Ints, values: Floats) -> Floats:
        if len(true_nodes) < FEWEST_IN_A_SEARCH:
            return np.full(len(targets), values.mean())
        if not np.array_equal(true_nodes, self._fitted_nodes):
            self._model.fit(self._cells_of(true_nodes), values)
            self._fitted_nodes = true_nodes
        return self._model.predict(self._cells_of(targets))


def _new_model(predictor: Any, seed: int) -> Any:
    """Return a model that nobody else holds, seeded unless the user has seeded it."""
    name = plain_text(predictor)
    if isinstance(predictor, str):
        if ":" not in predictor:
            raise unknown("predictor", predictor, [*BUILT_IN_PREDICTORS, "MODULE:CLASS"])
        predictor = load_object(predictor)
    is_factory = inspect.isclass(predictor) or (callable(predictor) and not _is_model(predictor))
    try:
        model = _made_by(predictor, seed) if is_factory else deepcopy(predictor)
    except Exception as error:
        raise InputError(
            f"cannot {'make' if is_factory else 'copy'} the predictor {name}: "
            f"{describe_error(error)}. Give a function that makes it without arguments"
        ) from error
    if not _is_model(model):
        raise InputError(
            f"the predictor {name} needs the methods fit(X, y) and predict(X); give such an "
            f"object, its class, or one of {', '.join(BUILT_IN_PREDICTORS)}"
        )
    _seed_if_unseeded(model, seed)
    return model


def _is_model(thing: object) -> bool:
    return all(callable(getattr(thing, name, None)) for name in ("fit", "predict"))


def _made_by(factory: Any, seed: int) -> Any:
    """Call a class or function, with the seed if it asks for one."""
    parameter = inspect.signature(factory).parameters.get(_SEED_NAME)
    if parameter and parameter.default in (None, parameter.empty):
        return factory(**{_SEED_NAME: seed})
    return factory()


def _seed_if_unseeded(model: Any, seed: int) -> None:
    """Set each `random_state` that is None, also in the steps of a scikit-learn pipeline."""
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == _SEED_NAME and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed))
    elif getattr(model, _SEED_NAME, seed) is None:
        setattr(model, _SEED_NAME, seed)
