"""XGBoost's measured losses at 5,000 random points a data set (Salinas, Shen and Perrone, 2020)."""

from pathlib import Path

import numpy as np
import pandas as pd

from simnas import Float, FunctionBenchmark, Int, ParameterSpace

_LOGARITHMIC = ("min_child_weight", "gamma", "reg_lambda", "reg_alpha")
_TOLERANCE = 1e-4


def xgboost_task(table: Path, task: str) -> FunctionBenchmark:
    """Give each cell the loss of the nearest measured point, so the optimum is the table's."""
    rows = pd.read_csv(table).query("task == @task").drop(columns="task")
    losses = rows.pop("loss").to_numpy()
    names = tuple(rows.columns)
    ranges = {
        name: Int(int(column.min()), int(column.max()))
        if column.dtype.kind == "i"
        else Float(float(column.min()), float(column.max()), log=name in _LOGARITHMIC)
        for name, column in rows.items()
    }
    is_logarithmic = np.isin(names, _LOGARITHMIC)

    def scaled(points: np.ndarray) -> np.ndarray:
        return np.log(points, out=points.copy(), where=is_logarithmic)

    measured = scaled(rows.to_numpy(float))
    weights = np.ptp(measured, axis=0) ** -2.0

    def nearest_loss(cell: dict[str, float]) -> float:
        point = scaled(np.array([cell[name] for name in names], float))
        return losses[np.argmin((measured - point) ** 2 @ weights)]

    return FunctionBenchmark(
        ParameterSpace(ranges),
        nearest_loss,
        direction="minimize",
        optimum=losses.min(),
        tolerance=_TOLERANCE,
        source=f"the nearest of {len(losses):,} real XGBoost trainings on {task} in {table.name}",
    )
