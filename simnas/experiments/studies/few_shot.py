"""The few-shot study: how well does each predictor rank other cells after seeing only a few?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import nan
from numbers import Integral
from typing import Any

import numpy as np
from joblib import Parallel

from simnas.benchmarks.base import TEST, VALID, Benchmark
from simnas.experiments.plan import Comparison, FigureSpec
from simnas.experiments.studies.study import Measure, Request, Study, asked_for
from simnas.experiments.workers import by_seed
from simnas.search.standalone_predictor import MAX_CELLS, Predictor
from simnas.support.correlations import correlations
from simnas.support.errors import InputError
from simnas.support.users_code import describe_error, plain_text, with_full_path
from simnas.surrogates.own_model import check_predictor, is_built_in

NAME = "few-shot"
SIZES = (100, 172, 424)
"""The numbers of training cells at which other papers report their predictors."""
PUBLISHED = {
    "NN-Former": (0.709, 0.765, 0.809),
    "PINAT": (0.679, 0.715, 0.772),
    "arch2vec": (0.435, 0.511, 0.547),
}
"""The Kendall's tau that they report on NAS-Bench-101, at those sizes."""

_MOST_RANKED, _FEWEST_RANKED = 5000, 10
_REHEARSED = 100
_FEWEST_TRAINED = 2
_SHARES_OF_A_SMALL_TABLE = (0.1, 0.25, 0.5)
# Cells are predicted one by one here, and Eq. 7 is then Eq. 5, so the two means must be asked for.
_BUILT_IN = {name: name for name in ("gp", "wa", "rg")}


@dataclass(frozen=True)
class FewShotScores:
    seeds: list[int]
    kendalls: dict[str, list[list[float]]]
    """Kendall's tau, by predictor, then by seed, then by the number of training cells.

    It is NaN where a predictor gave all cells one value, or where all training cells failed.
    """
    sizes: tuple[int, ...] = SIZES
    """The numbers of training cells. Release 0.1.0 stored none, and always used the default."""


def few_shot_measures(
    benchmarks: Sequence[Benchmark], predictors: Any, sizes: Iterable[int] | None
) -> dict[str, Measure]:
    """Check a user's predictors and sizes, and return the study's measurement with them."""
    named = _BUILT_IN if predictors is None else _by_name(predictors)
    tables = [benchmark for benchmark in benchmarks if benchmark.cell_count]
    chosen = _default_sizes(tables) if sizes is None else _checked_sizes(sizes)
    for table in tables:
        _check_room(table, table.cell_count or 0, chosen)

    def measure(benchmark: Benchmark, _: object, seeds: range, parallel: Parallel) -> FewShotScores:
        return study_few_shot(benchmark, seeds, parallel, named, chosen)

    return {NAME: measure}


def study_few_shot(
    benchmark: Benchmark,
    seeds: Sequence[int],
    parallel: Parallel,
    predictors: Mapping[str, Any] = _BUILT_IN,
    sizes: tuple[int, ...] = SIZES,
) -> FewShotScores:
    """Score every predictor on one random draw of cells for each seed."""
    rank_one_draw = partial(_rank_one_draw, benchmark, predictors, sizes)
    # A small draw compiles the kernels for the workers, and meets a broken predictor early.
    rank_one_draw(seeds[0], _REHEARSED)
    return FewShotScores(list(seeds), by_seed(parallel, rank_one_draw, seeds), sizes)


def _rank_one_draw(
    benchmark: Benchmark,
    predictors: Mapping[str, Any],
    sizes: tuple[int, ...],
    seed: int,
    ranked: int = _MOST_RANKED,
) -> dict[str, list[float]]:
    """Train on one validation repeat of random cells, and rank others against their means.

    A training cell that fails counts towards the size, as it was paid for, but is not learnt.
    """
    trained, source = max(sizes), benchmark.source
    cells = benchmark.sample_cells(trained + ranked, np.random.default_rng(seed))
    _check_room(benchmark, len(cells), sizes)
    known, others = cells[:trained], cells[trained:]
    merits = source.sign * benchmark.seeded(seed).query_many(known)[:, VALID]
    truth = source.sign * benchmark.means(others)[:, TEST if source.has_test else VALID]
    has_mean = np.isfinite(truth)

    def kendall_after(size: int, name: str) -> float:
        if not np.isfinite(merits[:size]).any():
            return nan
        try:
            predictor = Predictor(benchmark.space, predictors[name], seed=seed)
            predictions = predictor.fit(known[:size], merits[:size]).predict(others)
        except Exception as error:
            if is_built_in(predictors[name]):
                raise
            cause = error if isinstance(error, InputError) else describe_error(error)
            raise InputError(f"{name} failed on {size} cells with seed {seed}: {cause}") from error
        _, _, kendall = correlations(predictions[has_mean], truth[has_mean])
        return kendall

    return {name: [kendall_after(size, name) for size in sizes] for name in predictors}


def _by_name(predictors: Any) -> dict[str, Any]:
    """Return the predictors by the names that the results are to use."""
    if isinstance(predictors, Mapping):
        pairs = [(str(name), predictor) for name, predictor in predictors.items()]
    else:
        # Some models can be iterated over, as a forest is over its trees.
        is_one = isinstance(predictors, str) or hasattr(predictors, "fit")
        listed = predictors if isinstance(predictors, Iterable) and not is_one else [predictors]
        pairs = [(str(plain_text(predictor)), predictor) for predictor in listed]
    if not pairs:
        raise InputError('give one predictor or more, such as ["gp", "wa"]')
    named: dict[str, Any] = {}
    for name, predictor in pairs:
        if name in named:
            raise InputError(f"two predictors are called {name}; give them as a dict, by name")
        check_predictor(predictor)
        named[name] = with_full_path(predictor)
    return named


def _default_sizes(tables: Sequence[Benchmark]) -> tuple[int, ...]:
    """Return `SIZES` if every table has room for them, and else shares of the smallest table."""
    fewest = min((table.cell_count for table in tables if table.cell_count), default=None)
    if fewest is None or fewest >= max(SIZES) + _FEWEST_RANKED:
        return SIZES
    sizes = {max(int(share * fewest), _FEWEST_TRAINED) for share in _SHARES_OF_A_SMALL_TABLE}
    return tuple(sorted(sizes))


def _checked_sizes(sizes: Iterable[int]) -> tuple[int, ...]:
    listed = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    fits = [isinstance(size, Integral) and _FEWEST_TRAINED <= size <= MAX_CELLS for size in listed]
    if not (fits and all(fits)):
        raise InputError(
            f"sizes are whole numbers from {_FEWEST_TRAINED} to {MAX_CELLS:,}, not {sizes!r}"
        )
    return tuple(sorted(set(map(int, listed))))


def _check_room(benchmark: Benchmark, cells: int, sizes: tuple[int, ...]) -> None:
    if cells < max(sizes) + _FEWEST_RANKED:
        raise InputError(
            f"the few-shot study needs {max(sizes)} cells to learn from and {_FEWEST_RANKED} to "
            f"rank, but {benchmark.source} has {cells}; give smaller sizes or a larger table"
        )


def _figures(request: Request) -> list[FigureSpec]:
    comparisons = tuple(map(Comparison, request.benchmarks))
    figure = FigureSpec(NAME, "Few-shot prediction", comparisons, NAME, (NAME,), NAME)
    return asked_for([figure], request, "--study few-shot")


# Its measurement depends on the user's choices, and so comes from `few_shot_measures`.
STUDY = Study(NAME, _figures, seeds=50, searches=False)
