"""Closed-form counts of parameters and multiply-adds."""

import csv
import gzip

import numpy as np
import pytest

from simnas import build_network, get_space
from simnas.spaces.darts.size import network_size
from simnas.spaces.nb101.size import parameter_counts

DARTS_V2 = (
    "Genotype(normal=[('sep_conv_3x3', 0), ('sep_conv_3x3', 1), ('sep_conv_3x3', 0), "
    "('sep_conv_3x3', 1), ('sep_conv_3x3', 1), ('skip_connect', 0), ('skip_connect', 0), "
    "('dil_conv_3x3', 2)], normal_concat=[2, 3, 4, 5], reduce=[('max_pool_3x3', 0), "
    "('max_pool_3x3', 1), ('skip_connect', 2), ('max_pool_3x3', 1), ('max_pool_3x3', 0), "
    "('skip_connect', 2), ('skip_connect', 2), ('max_pool_3x3', 1)], reduce_concat=[2, 3, 4, 5])"
)


def test_every_101_cell_has_the_tables_parameters(real_data, space):
    with gzip.open(real_data / "nb101/mean_test.csv.gz", "rt") as file:
        rows = [
            (space.parse(row["architecture"]).key, row["params"]) for row in csv.DictReader(file)
        ]
    keys, expected = np.array(rows, np.int64).T
    assert len(set(keys)) == 423_624
    assert (parameter_counts(keys.copy()) == expected).all()


def test_darts_v2_has_its_published_parameters():
    assert network_size(get_space("301").parse(DARTS_V2).key, 36, 20)[0] == 3_349_342


@pytest.mark.parametrize(
    ("operation", "added"),
    [
        ("avg_pool_3x3", (0, 0)),
        ("sep_conv_3x3", (141_056, 19_283_968)),
        ("dil_conv_5x5", (80_768, 11_870_208)),
        ("skip_connect", (20_864, 2_097_152)),
    ],
)
def test_an_operation_adds_what_a_profiler_counted(operation, added):
    edges = [(operation, 0), ("max_pool_3x3", 1)] + [("max_pool_3x3", 0), ("max_pool_3x3", 1)] * 3
    cell = get_space("301").parse(f"Genotype({edges}, range(2, 6), {edges}, range(2, 6))")
    assert network_size(cell.key, 32, 8) == (392_426 + added[0], 79_205_376 + added[1])


def test_every_201_cell_has_the_tables_parameters(real_data):
    space = get_space("201")
    with gzip.open(real_data / "tables/nb201_hardware_cifar10.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            cell = space.cell({f"{a}-{b}": row[f"edge_{a}_{b}"] for a, b in space.edges})
            assert cell.parameters == int(row["params"])


@pytest.mark.parametrize("name", ["101", "201", "301"])
def test_a_cell_has_the_size_of_its_real_network(name):
    torch = pytest.importorskip("torch")
    from torch.utils.flop_counter import FlopCounterMode

    cell = get_space(name).sample(np.random.default_rng(4))
    network = build_network(cell, 10).eval()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network(torch.zeros(1, 3, 32, 32))
    assert cell.parameters == sum(weights.numel() for weights in network.parameters())
    assert cell.multiply_adds == counter.get_total_flops() // 2
