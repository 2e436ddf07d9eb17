"""SynFlow and NASWOT rank cells as the published scores do."""

import os
from math import isfinite
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr

from simnas import get_space, naswot, synflow

CELL = "|{edge_0_1}~0|+|{edge_0_2}~0|{edge_1_2}~1|+|{edge_0_3}~0|{edge_1_3}~1|{edge_2_3}~2|"


@pytest.mark.parametrize(("score", "column"), [(synflow, "proxy_synflow"), (naswot, "proxy_nwot")])
def test_the_ranks_are_like_the_published_ones(score, column):
    path = Path(os.environ.get("SIMNAS_TEST_DATA", ""), "tables/nb201_zero_cost_cifar10.csv.gz")
    if not path.exists():
        pytest.skip("it needs the table of published scores in SIMNAS_TEST_DATA")
    table = pd.read_csv(path).sample(30, random_state=1)
    ours = [score(CELL.format(**row)) for row in table.to_dict("records")]
    assert spearmanr(ours, table[column]).statistic > 0.85


@pytest.mark.parametrize("score", [synflow, naswot])
@pytest.mark.parametrize("space", ["101", "201", "301"])
def test_a_score_repeats_and_leaves_the_generator_alone(score, space):
    cell, state = get_space(space).sample(np.random.default_rng(0)), torch.get_rng_state()
    assert isfinite(score(cell))
    assert score(cell) == score(str(cell))
    assert torch.equal(state, torch.get_rng_state())


def test_nothing_flows_through_a_cell_without_edges():
    assert synflow("|none~0|+|none~0|none~1|+|none~0|none~1|none~2|") == 0
