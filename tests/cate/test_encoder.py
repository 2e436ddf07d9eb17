"""CATE's graphs, pairs, encoder and pre-training."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

import simnas
from simnas import InputError, get_space, load_encoder
from simnas.cate.cell_sets import pool_keys
from simnas.cate.encoder import SHIPPED, Encoder, Pretraining, read_encoder
from simnas.cate.presets import PRESETS, Recipe
from simnas.cate.pretraining import loop
from simnas.cate.pretraining.pairs import SIMILARITIES, corrupted, similar_pairs, split_into_pairs
from simnas.cate.pretraining.transformer import PairModel
from simnas.cate.tokens import LANGUAGES, MASK, PADDING, fingerprints, reachable
from simnas.commands import pretrain
from simnas.support.compatibility import CLASSIFIER
from simnas.support.tensors import save_tensors
from simnas.support.torch_state import weights_of
from tests.spaces.test_sizes import DARTS_V2


def graph_numbers(name, count):
    space, rng = get_space(name), np.random.default_rng(0)
    cells = [space.sample(rng) for _ in range(count)]
    return cells, LANGUAGES[name].graph_numbers(space.keys(cells))[:, 0].copy()


def test_floyd_gives_the_transitive_closure():
    matrices = np.random.default_rng(0).random((50, 9, 9)) < 0.15
    for matrix, reached in zip(matrices, reachable(matrices), strict=True):
        closure = nx.transitive_closure(nx.from_numpy_array(matrix, create_using=nx.DiGraph))
        assert set(closure.edges) == set(map(tuple, np.argwhere(reached).tolist()))


def test_a_101_graph_is_its_cell_and_padding():
    cells, numbers = graph_numbers("101", 200)
    for cell, tokens, edges in zip(cells, *LANGUAGES["101"].graphs(numbers, "direct"), strict=True):
        assert set(map(tuple, np.argwhere(edges).tolist())) == set(cell.edges)
        assert (tokens != PADDING).sum() == len(cell.operations)
        assert len(set(zip(tokens, cell.operations, strict=False))) == len(set(cell.operations))


def test_a_darts_cell_has_fifteen_nodes():
    key = np.array([get_space("301").parse(DARTS_V2).key])
    (tokens,), (edges,) = LANGUAGES["301"].graphs(
        LANGUAGES["301"].graph_numbers(key)[0, :1], "direct"
    )
    assert tokens.tolist() == [2, 4, 9, 9, 5, 9, 9, 5, 8, 9, 5, 8, 11, 5, 3]
    assert [np.flatnonzero(row).tolist() for row in edges[:5]] == [
        [2, 5, 8, 11], [3, 6, 9], [4], [4], [12, 14],
    ]  # fmt: skip
    assert edges.sum() == 8 + 8 + 4


def test_the_subsets_have_the_published_sizes():
    small, six = (pool_keys("101", name) for name in ("small", "six-vertices"))
    assert (len(small), len(six), len(np.intersect1d(small, six))) == (10_026, 60_669, 6_909)


def test_pairs_are_distinct_earlier_and_near():
    rng = np.random.default_rng(0)
    attribute = rng.permutation(3000) ** 2
    pairs = similar_pairs(attribute, 9000, 2, rng)
    gaps = attribute[:, None] - attribute
    possible = (gaps > 0) & (gaps <= 9000)
    assert possible[*pairs.T].all()
    assert len(np.unique(pairs, axis=0)) == len(pairs)
    assert (np.bincount(pairs[:, 0], minlength=3000) == possible.sum(axis=1).clip(max=2)).all()


def test_held_out_cells_are_never_trained_on_and_random_pairs_are_not_near():
    keys, similarity = pool_keys("101", "small"), SIMILARITIES["101"]
    for at_random in (False, True):
        training, held_out = split_into_pairs(keys, similarity, at_random, np.random.default_rng(0))
        assert not np.intersect1d(training, held_out).size
        assert len(held_out) / len(training) == pytest.approx(5 / 95, rel=0.1)
        first, second = (similarity.attribute(side.copy()) for side in training.T)
        assert (abs(first - second).max() > similarity.delta) == at_random


def test_a_fifth_of_the_tokens_is_selected_and_most_of_those_masked():
    tokens = np.tile([2, 4, 5, 3, PADDING], (20_000, 1))
    shown, selected = corrupted(tokens, 7, np.random.default_rng(0))
    assert (shown == tokens)[~selected].all()
    assert selected.mean(axis=0) == pytest.approx([0.2] * 4 + [0], abs=0.01)
    assert (shown[selected] == MASK).mean() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("name", "preset", "mask", "readout"),
    [("101", "small", "direct", "mean"), ("301", "full", "indirect", "last")],
)
def test_numpy_and_pytorch_encode_alike(name, preset, mask, readout):
    torch.manual_seed(0)
    model = PairModel(LANGUAGES[name].operations.stop, PRESETS[preset]).eval()
    recipe = Recipe(name, preset, 0, mask, readout=readout)
    encoder = Encoder(weights_of(model.cell), Pretraining(recipe, PRESETS[preset].heads, 0, 0, 0))
    cells, numbers = graph_numbers(name, 70)
    nodes = model.cell(*map(torch.from_numpy, encoder.graphs(numbers))).detach().numpy()
    expected = nodes.mean(axis=1) if readout == "mean" else nodes[:, -1]
    assert encoder.encode(cells)[:, :64] == pytest.approx(expected, abs=1e-4)
    assert preset == "small" or round(sum(p.numel() for p in model.parameters()), -5) == 1_600_000


def test_attention_follows_the_mask_like_pytorchs_own():
    block = PairModel(7, PRESETS["small"]).cell.blocks[0]
    theirs = torch.nn.TransformerEncoderLayer(64, 4, 128, 0, batch_first=True, norm_first=True)
    for own, other in zip(
        (block.attended, block.widen, block.narrow),
        (theirs.self_attn.out_proj, theirs.linear1, theirs.linear2),
        strict=True,
    ):
        other.load_state_dict(own.state_dict())
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = (
        block.queries_keys_values.parameters()
    )
    nodes, visible = torch.randn(1, 7, 64), torch.ones(7, 7, dtype=torch.bool).triu(1)
    assert torch.allclose(
        block(nodes, visible[None])[0, :6], theirs(nodes, ~visible)[0, :6], atol=1e-5
    )


def test_cells_share_a_fingerprint_exactly_when_they_share_a_vector():
    encoder, keys = load_encoder("101", "indirect"), pool_keys("101", "small")[::8].copy()
    prints, vectors = fingerprints(*encoder.graphs(keys)), encoder.encode_graphs(keys)
    near = torch.cdist(*[torch.from_numpy(vectors).double()] * 2).numpy() < 1e-4
    assert ((prints[:, None] == prints) == near).all()
    assert near.sum() > 2 * len(keys)


@pytest.mark.parametrize("path", sorted(SHIPPED.iterdir()), ids=lambda path: path.stem)
def test_a_shipped_encoder_is_small_and_is_what_its_name_says(path):
    made = read_encoder(path).pretraining
    changes = {
        "small": {},
        "untrained": {"steps": 0},
        "indirect": {"mask": "indirect"},
        "random-pairs": {"pairs": "random"},
        "small-cells": {"cells": "small", "steps": 1500},
    }[path.stem[4:]]
    space, preset = path.stem[:3], PRESETS["small"]
    assert made.recipe == replace(
        Recipe(space, "small", preset.steps[space], preset.masks[space]), **changes
    )
    assert path.stat().st_size < 1e6


def test_encoding_needs_no_pytorch():
    script = (
        "import sys; sys.modules['torch'] = None; import simnas;"
        "print(simnas.load_encoder('101').encode(['input output | 0-1']).shape);"
        "sys.exit(simnas.main(['pretrain', '--out', 'unused']))"
    )
    root = Path(__file__).parents[2]
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (2, "(1, 64)\n")
    assert "'.[torch]'" in result.stderr


def test_pretraining_learns_and_resumes_exactly(tmp_path, monkeypatch, capsys):
    quick = replace(PRESETS["small"], batch=16, checked_every=10, cell_blocks=1, dropout=0.1)
    monkeypatch.setitem(PRESETS, "small", quick)
    monkeypatch.setattr(loop, "_WARM_UP_STEPS", 5)

    def run(name, *more):
        command = ["pretrain", "--cells", "small", "--steps", "40", "--out", str(tmp_path / name)]
        return simnas.main([*command, *more])

    step, before = loop.Pretrainer._step, torch.get_rng_state()
    assert run("whole") == run("untrained", "--steps", "0") == 0
    with monkeypatch.context() as patch:

        def stopping(self, number):
            if number == 25:
                raise KeyboardInterrupt
            step(self, number)

        patch.setattr(loop.Pretrainer, "_step", stopping)
        assert run("resumed") == 130
    assert (run("resumed", "--seed", "1"), run("resumed"), run("resumed")) == (2, 0, 2)
    assert "other options; give --seed 0 to go on" in capsys.readouterr().err
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert torch.equal(before, torch.get_rng_state())
    assert len(list(tmp_path.iterdir())) == 3
    whole, untrained = (read_encoder(tmp_path / name) for name in ("whole", "untrained"))
    assert whole.pretraining.accuracy > untrained.pretraining.accuracy


@pytest.mark.parametrize(
    ("options", "mask"),
    [("", "direct"), ("--mask indirect", "indirect"), ("--space 301", "indirect")],
)
@pytest.mark.parametrize("preset", PRESETS)
def test_masks_are_direct_on_101_unless_the_posters_are_asked_for(preset, options, mask):
    parsed = pretrain.make_parser().parse_args(["--out", "x", "--preset", preset, *options.split()])
    assert pretrain._recipe(parsed).mask == mask


def test_a_wrong_encoder_is_refused(tmp_path):
    (tmp_path / "cut").write_bytes((SHIPPED / "101-small.safetensors").read_bytes()[:9000])
    save_tensors(tmp_path / "other", CLASSIFIER, {"bias": np.zeros(1)}, {})
    for space, encoder, cause in [
        ("201", "small", "101 and 301"),
        ("101", "tiny", "no encoder 'tiny'.*untrained"),
        ("101", SHIPPED / "301-small.safetensors", "encodes NAS-Bench-301"),
        ("101", tmp_path / "cut", "damaged"),
        ("101", tmp_path / "other", "is a classifier"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_encoder(space, encoder)


def test_importing_cate_loads_no_heavy_library():
    script = "import sys, simnas.cate.encoder;"
    script += "print({'torch', 'joblib', 'matplotlib'} & set(sys.modules))"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "set()\n"
