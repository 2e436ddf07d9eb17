"""Networks have the benchmarks' sizes, and compute what their descriptions say."""

import csv
import gzip

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from simnas import CategoricalSpace, EdgeCellSpace, InputError, build_network, get_space
from simnas.spaces.darts import size as darts_size
from simnas.spaces.nb101 import size as nb101_size
from simnas.training.nets.darts import _quarter_means
from tests.spaces.test_sizes import DARTS_V2


def parameters(network):
    return sum(value.numel() for value in network.parameters())


def shape_only(cell, **options):
    with torch.device("meta"):
        return build_network(cell, 10, **options)


def random_cells(name, count):
    rng = np.random.default_rng(0)
    return [get_space(name).sample(rng) for _ in range(count)]


def test_101_networks_have_the_tables_parameters(real_data):
    with gzip.open(real_data / "nb101/mean_test.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    for at in np.random.default_rng(0).choice(len(rows), 300, replace=False):
        assert parameters(shape_only(rows[at]["architecture"])) == int(rows[at]["params"])


def test_201_networks_follow_the_formula():
    for cell in random_cells("201", 40):
        added = 243_040 * str(cell).count("conv_3x3") + 28_000 * str(cell).count("conv_1x1")
        assert parameters(shape_only(cell)) == 73_306 + added


def test_darts_v2_has_its_published_size():
    genotype = get_space("301").parse(DARTS_V2).to_genotype()
    assert parameters(shape_only(DARTS_V2)) == parameters(shape_only(genotype)) == 3_349_342


@pytest.mark.parametrize("name", ["101", "301"])
def test_the_closed_forms_match_pytorchs_counter(name):
    for cell in random_cells(name, 6):
        network = build_network(cell, 10, **({"width": 10, "depth": 7} if name == "301" else {}))
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            network.eval()(torch.zeros(1, 3, 32, 32))
        expected = (
            darts_size.network_size(cell.key, 10, 7)
            if name == "301"
            else nb101_size.network_size(cell.key)
        )
        assert (parameters(network), counter.get_total_flops() // 2) == expected


@pytest.mark.parametrize("name", ["101", "201", "301"])
@pytest.mark.parametrize("shape", [(1, 4, 4), (3, 9, 14)])
def test_any_cell_learns_from_images_of_any_size(name, shape):
    for cell in random_cells(name, 12):
        depth = 3 if name == "301" else 1
        network = build_network(cell, 4, width=7, depth=depth, channels=shape[0], auxiliary=True)
        heads = network.heads(torch.randn(2, *shape), drop_path=0.2)
        assert [logits.shape for logits in heads] == [(2, 4)] * (2 if name == "301" else 1)
        sum(heads).sum().backward()
        assert name == "201" or all(value.grad is not None for value in network.parameters())


def test_a_101_cell_sums_concatenates_and_adds_its_input():
    text = "input maxpool3x3 conv1x1-bn-relu output | 0-1 0-2 0-3 1-2 1-3 2-3"
    cell, inputs = (
        build_network(text, 2, width=9, depth=1).eval().layers[1],
        torch.randn(2, 9, 5, 5),
    )
    first = functional.max_pool2d(cell.projections["1"](inputs), 3, 1, 1)
    second = cell.operations[1](first[:, :4] + cell.projections["2"](inputs))
    expected = torch.cat([first, second], 1) + cell.projections["3"](inputs)
    assert torch.allclose(cell(inputs), expected, atol=1e-6)


def test_a_201_node_sums_its_edges():
    text = "|skip_connect~0|+|none~0|avg_pool_3x3~1|+|skip_connect~0|none~1|skip_connect~2|"
    cell = build_network(text, 2, width=2, depth=1).layers[2]
    assert cell(torch.ones(1, 2, 3, 3)).unique().tolist() == [2]  # padding is not averaged in


def test_paths_are_dropped_by_image_and_keep_the_mean():
    edges = [("max_pool_3x3", 0), ("skip_connect", 1)] * 4
    text = f"Genotype({edges}, range(2, 6), {edges}, range(2, 6))"
    cell, ones = build_network(text, 2, width=2, depth=3).layers[1], torch.ones(4000, 2, 2, 2)
    cell.from_older = cell.from_newer = torch.nn.Identity()
    torch.manual_seed(0)
    node = cell(ones, ones, 0.2)[:, :2].flatten(1)
    assert node.unique().tolist() == [1, 2.25]
    assert (node == node[:, :1]).all()
    assert node.mean() == pytest.approx(2, abs=0.03)


def test_what_cannot_be_built_is_refused():
    rng, cell = np.random.default_rng(0), "input output | 0-1"
    for arguments, options, cause in [
        ((CategoricalSpace({"a": [1]}).sample(rng), 2), {}, "build its network yourself"),
        ((EdgeCellSpace(["gru"], 3).sample(rng), 2), {}, "unknown operation 'gru'"),
        ((cell, 0), {}, "classes"),
        ((cell, 2), {"width": 4}, "width"),
        ((cell, 2), {"depth": 1.5}, "depth"),
    ]:
        with pytest.raises(InputError, match=cause):
            build_network(*arguments, **options)


def test_the_auxiliary_heads_pooling_equals_adaptive_pooling_at_every_size():
    generator = torch.Generator().manual_seed(0)
    for height in range(1, 18):
        for width in range(1, 18):
            features = torch.rand(2, 3, height, width, generator=generator)
            expected = functional.adaptive_avg_pool2d(features, 2)
            torch.testing.assert_close(_quarter_means(features), expected)
