import tarfile

import pandas as pd
import pytest

from simnas import compare, load_table
from simnas.experiments.store import Store
from simnas.reports.figure_kinds import charts_of
from simnas.reports.outcomes import outcomes_of
from tests.experiments.test_released_plans import SAMPLES


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """A folder of stored runs for each study, and for comparisons with one and two objectives."""
    root = tmp_path_factory.mktemp("folders")
    with tarfile.open(SAMPLES) as archive:
        archive.extractall(root, filter="data")
    rows = [(a, b, 1 + a + 0.01 * b, 100 - a * b) for a in range(8) for b in range(8)]
    frame = pd.DataFrame(rows, columns=["a", "b", "loss", "size"])
    table = load_table(frame.drop(columns="size"), minimize="loss")
    comparisons = {
        "tables": {"one": table, "two": table},
        "front": {"one": load_table(frame, minimize=["loss", "size"])},
    }
    for name, tables in comparisons.items():
        compare(tables, ["rs", "re"], queries=12, seeds=3, jobs=1, out=root / name)
    return root


@pytest.fixture(scope="session")
def charts(folders):
    """Every kind of chart, by its folder and its name."""
    found = {}
    for out in folders.iterdir():
        store = Store(out)
        plan = store.plan()
        for chart in charts_of(plan.figures, outcomes_of(store, plan)):
            found[f"{out.name}/{chart.name}"] = chart
    return found
