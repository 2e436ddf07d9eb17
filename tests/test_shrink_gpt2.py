"""The example that shrinks GPT-2 runs on a tiny random model, so it needs no network."""

import re
import runpy
import sys
from copy import deepcopy
from functools import partial
from types import SimpleNamespace

import pytest

from tests.manual import ROOT

LIMIT = 22_000
CELL = {"heads0": 1, "heads1": 3, "width0": 40, "width1": 8}


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def example(torch):
    pytest.importorskip("transformers")  # It is slow to import, so collecting the tests does not.
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples/shrink_gpt2.py")))


@pytest.fixture
def whole(example, torch, tmp_path, monkeypatch):
    """A random GPT-2, which is also saved in the folder `tiny` with a tokenizer of letters."""
    from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

    monkeypatch.chdir(tmp_path)
    tokens = ["<|endoftext|>", *"Ġabcdefghijklmnopqrstuvwxyz"]
    GPT2Tokenizer({token: at for at, token in enumerate(tokens)}, []).save_pretrained("tiny")
    sizes = {"n_layer": 2, "n_head": 4, "n_embd": 32, "n_positions": 64, "vocab_size": len(tokens)}
    torch.manual_seed(0)
    model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)).eval()
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)  # Biases of 0 would hide a wrong cut.
    model.save_pretrained("tiny")
    return model


@pytest.fixture
def run(example, whole, monkeypatch, capsys):
    def run_example(options):
        words = f"shrink_gpt2.py --model tiny --limit {LIMIT} {options}".split()
        monkeypatch.setattr(sys, "argv", words)
        example.main()
        return capsys.readouterr().out

    return run_example


def masked(whole, rankings, cell):
    """Return a model of full size, in which the units that the cell drops give their means."""

    def mask(name, _, inputs):
        units, means = rankings[name]
        activations, dropped = inputs[0].clone(), units[cell[name] :].flatten()
        activations[..., dropped] = means[dropped]
        return activations

    model = deepcopy(whole)
    for layer, block in enumerate(model.transformer.h):
        block.attn.c_proj.register_forward_pre_hook(partial(mask, f"heads{layer}"))
        block.mlp.c_proj.register_forward_pre_hook(partial(mask, f"width{layer}"))
    return model


def test_the_saved_model_fits_and_equals_the_masked_one(example, torch, whole, run, tmp_path):
    from safetensors.torch import load_file

    printed = run("--trials 6 --seed 1")
    loaded = example.load("small-gpt2")
    stored = sum(tensor.numel() for tensor in load_file("small-gpt2/model.safetensors").values())
    assert stored == loaded.num_parameters() <= LIMIT < whole.num_parameters()
    assert f"Searched: {stored:,} parameters" in printed
    assert {path.suffix for path in (tmp_path / "small-gpt2").iterdir()} == {
        ".json",
        ".safetensors",
    }

    torch.manual_seed(1)
    for_ranking, _, held_out = example.get_passages(whole, None, None).split([36, 12, 32])
    twin = masked(whole, example.rank(whole, for_ranking), loaded.config.cell)
    torch.testing.assert_close(loaded(held_out).logits, twin(held_out).logits)

    uniform, searched = re.findall(r"([\d.]+) in the search, ([\d.]+) held out", printed)
    assert 0 < float(searched[0]) <= float(uniform[0])
    p, q = (torch.distributions.Categorical(logits=m(held_out).logits) for m in (whole, twin))
    expected = torch.distributions.kl_divergence(p, q).mean().item()
    assert float(searched[1]) == pytest.approx(expected, abs=6e-4)


def test_unequal_layers_load_and_generate(example, torch, whole):
    passages = torch.randint(28, (2, 8))
    rankings = example.rank(whole, passages)
    example.shrink(whole, rankings, CELL).save_pretrained("unequal")
    loaded, twin = example.load("unequal"), masked(whole, rankings, CELL)
    assert loaded.num_parameters() == example.count_parameters(whole.config, CELL)
    torch.testing.assert_close(loaded(passages).logits, twin(passages).logits)
    assert torch.equal(*(model.generate(passages, max_new_tokens=8) for model in (loaded, twin)))


def test_units_without_an_effect_rank_last(example, torch, whole):
    block = whole.transformer.h[1]
    block.attn.c_proj.weight.data[8:16] = 0
    block.mlp.c_proj.weight.data[5] = 0
    rankings = example.rank(whole, torch.randint(28, (2, 8)))
    assert rankings["heads1"].units[-1].tolist() == list(range(8, 16))
    assert rankings["width1"].units[-1].tolist() == [5]


def test_the_uniform_cells_leave_no_room_unused(example, whole):
    cells = example.uniform_cells(whole.config, range(8, 129, 8), LIMIT)
    assert [cell["heads0"] for cell in cells] == [1, 2, 3, 4]
    for cell in cells:
        wider = example.every_layer(whole.config, cell["heads0"], cell["width0"] + 8)
        assert example.count_parameters(whole.config, cell) <= LIMIT
        assert cell["width0"] == 128 or example.count_parameters(whole.config, wider) > LIMIT


def test_a_text_of_ones_own_is_used_if_it_is_long_enough(run, tmp_path):
    (tmp_path / "own.txt").write_text("abc " * 1280)
    assert run("--trials 1 --text own.txt") != run("--trials 1")
    (tmp_path / "own.txt").write_text("abc " * 10)
    with pytest.raises(SystemExit, match="has 40 tokens, but needs 5,120"):
        run("--text own.txt")


def test_a_limit_that_nothing_meets_is_refused(run):
    with pytest.raises(SystemExit, match="--limit must be at least 7,"):
        run("--limit 100")
