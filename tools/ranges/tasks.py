"""Two sets of tasks of like kinds. Tune a search on `TUNING`, and report it on `REPORTING`.

The XGBoost tasks need `tables/xgboost_10_tasks.csv.gz` in the folder `SIMNAS_TEST_DATA`.
"""

import os
import warnings
from pathlib import Path

from simnas import FunctionBenchmark
from tools.ranges import functions
from tools.ranges.boosters import xgboost_task
from tools.ranges.functions import on_a_box
from tools.ranges.models import svc_on_cancer, svr_on_diabetes

# The optima of the real models are unknown. These are the best values that
# `python -m tools.ranges.reference` finds.
_BEST_SVR, _BEST_SVC = 0.550919, 0.077557


def _xgboost_tasks(*tasks: str) -> dict[str, FunctionBenchmark]:
    table = Path(os.environ.get("SIMNAS_TEST_DATA", ""), "tables", "xgboost_10_tasks.csv.gz")
    if not table.exists():
        warnings.warn(f"there is no {table}, so the XGBoost tasks are left out", stacklevel=2)
        return {}
    return {f"xgboost-{task}": xgboost_task(table, task) for task in tasks}


TUNING = {
    "branin-2": on_a_box(functions.branin, [(-5, 10), (0, 15)], 0.397887358),
    "rosenbrock-4": on_a_box(functions.rosenbrock, [(-2.5, 2), (-1, 2), (-2, 1.5), (0, 3)], 0),
    "ackley-5": on_a_box(functions.ackley, [(-5, 15), (-14, 6), (-3, 17), (-16, 4), (-7, 13)], 0),
    "hartmann-3-idle-6": on_a_box(functions.hartmann, [(0, 1)] * 3, -3.862779787, idle=6),
    "mixed-network": functions.made_up_network(),
    "conditional-optimisers": functions.made_up_optimisers(),
    **_xgboost_tasks("w6a", "spambase"),
    "svr-diabetes": svr_on_diabetes(_BEST_SVR),
}

REPORTING = {
    "camel-2": on_a_box(functions.six_hump_camel, [(-2, 3), (-1.5, 2)], -1.031628453),
    "levy-5": on_a_box(functions.levy, [(-10, 5), (-3, 10), (-8, 4), (-2, 10), (-10, 6)], 0),
    "hartmann-6": on_a_box(functions.hartmann, [(0, 1)] * 6, -3.322368011),
    "styblinski-3-idle-7": on_a_box(functions.styblinski_tang, [(-5, 5)] * 3, -117.498497, idle=7),
    "mixed-boosting": functions.made_up_boosting(),
    "conditional-models": functions.made_up_models(),
    **_xgboost_tasks("madelon", "a6a"),
    "svc-cancer": svc_on_cancer(_BEST_SVC),
}
