"""Shrink a pretrained GPT-2 to a size limit, by choosing each layer's heads and MLP width.

Nothing is trained: a layer keeps its most important heads and neurons, and the search chooses how
many. It needs transformers, and downloads the model unless --model names a folder.
"""

from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_model
from torch import Tensor, nn
from transformers import AutoConfig, AutoTokenizer, GPT2Config, GPT2LMHeadModel

from simnas import Int, Search

Cell = Mapping[str, int]

PASSAGE_TOKENS = 64
# Each use has passages of its own, so that neither the ranking nor the search sees held-out text.
PASSAGES = {"ranking": 36, "search": 12, "held out": 32}
# Matrices multiply fastest at round widths, and a small step lets equal layers fill the limit.
WIDTH_STEP = 16


class Ranking(NamedTuple):
    """What a little text shows about the heads of one layer, or about the neurons of its MLP."""

    units: Tensor  # A row has one unit's channels, and the most important unit comes first.
    means: Tensor  # This is each channel's mean activation.


def full_width(config: GPT2Config) -> int:
    return config.n_inner or 4 * config.n_embd


def count_parameters(config: GPT2Config, cell: Cell) -> int:
    """Count by arithmetic, since the search asks this of many cells that it never builds."""
    embed, head_size = config.n_embd, config.n_embd // config.n_head
    tables = config.vocab_size * (1 if config.tie_word_embeddings else 2) + config.n_positions
    norms_and_output_biases = 6 * config.n_layer + 2
    heads = sum(cell[f"heads{layer}"] for layer in range(config.n_layer))
    neurons = sum(cell[f"width{layer}"] for layer in range(config.n_layer))
    fixed = embed * (tables + norms_and_output_biases)
    return fixed + heads * head_size * (4 * embed + 3) + neurons * (2 * embed + 1)


def output_projections(model: Any) -> dict[str, Any]:
    """Map each choice's name to the projection whose inputs are its heads or its neurons."""
    blocks = list(enumerate(model.transformer.h))
    heads = {f"heads{layer}": block.attn.c_proj for layer, block in blocks}
    return heads | {f"width{layer}": block.mlp.c_proj for layer, block in blocks}


@torch.no_grad()
def rank(model: Any, passages: Tensor) -> dict[str, Ranking]:
    """Rank units by how much their output varies, since a bias can stand in for a constant one."""
    rankings = {}

    def record(name: str, projection: Any, inputs: tuple[Tensor]) -> None:
        (activations,) = inputs
        variances = activations.var((0, 1)) * projection.weight.square().sum(1)
        count = model.config.n_head if name.startswith("heads") else len(variances)
        units = torch.arange(len(variances)).view(count, -1)
        order = variances[units].sum(1).argsort(descending=True)
        # GPT-2 has huge activations at a passage's first token, which would distort the means.
        rankings[name] = Ranking(units[order], activations[:, 1:].mean((0, 1)))

    probe = deepcopy(model)  # The hooks must not stay on the model.
    for name, projection in output_projections(probe).items():
        projection.register_forward_pre_hook(partial(record, name))
    probe.transformer(passages, use_cache=False)
    return rankings


def cut(block: Any, channels: Tensor, neurons: Tensor) -> None:
    """Remove the block's weights, except for those of these attention channels and neurons."""
    attention, mlp, embed = block.attn, block.mlp, block.attn.embed_dim
    # One projection computes the queries, the keys and the values, side by side.
    columns = torch.cat([channels, channels + embed, channels + 2 * embed])
    for projection, outputs in [(attention.c_attn, columns), (mlp.c_fc, neurons)]:
        projection.weight = nn.Parameter(projection.weight[:, outputs])
        projection.bias = nn.Parameter(projection.bias[outputs])
        projection.nf = len(outputs)
    for projection, inputs in [(attention.c_proj, channels), (mlp.c_proj, neurons)]:
        projection.weight = nn.Parameter(projection.weight[inputs])
        projection.nx = len(inputs)
    attention.split_size, attention.num_heads = len(channels), len(channels) // attention.head_dim


@torch.no_grad()
def shrink(whole: Any, rankings: Mapping[str, Ranking], cell: Cell) -> Any:
    """Return a copy of the model with only as many heads and neurons as the cell says."""
    model, kept = deepcopy(whole), {}
    model.config.cell = dict(cell)  # GPT-2's own settings cannot describe layers that differ.
    for name, projection in output_projections(model).items():
        units, means = rankings[name]
        kept[name], dropped = units[: cell[name]].flatten(), units[cell[name] :].flatten()
        # Later layers expect the dropped units' mean output, so the bias takes it over.
        projection.bias += means[dropped] @ projection.weight[dropped]
    for layer, block in enumerate(model.transformer.h):
        cut(block, kept[f"heads{layer}"], kept[f"width{layer}"])
    return model


def load(folder: str | Path) -> Any:
    """Load a model that this script saved. `from_pretrained` would expect whole layers."""
    model: Any = GPT2LMHeadModel(GPT2Config.from_pretrained(folder))
    for layer, block in enumerate(model.transformer.h):
        heads, width = model.config.cell[f"heads{layer}"], model.config.cell[f"width{layer}"]
        # Only the shapes matter here, since the file gives the values.
        cut(block, torch.arange(heads * block.attn.head_dim), torch.arange(width))
    load_model(model, Path(folder, "model.safetensors"))
    return model.eval()


def divergence_from(whole: Any, passages: Tensor) -> Callable[[Any], Tensor]:
    """Return a function that gives a model's KL divergence on each passage, in nats per token."""

    @torch.no_grad()
    def predict(model: Any, batch: Tensor) -> Tensor:
        return model(batch).logits.log_softmax(-1)

    batches = passages.split(2)  # The logits are large, so small batches save memory.
    targets = [predict(whole, batch) for batch in batches]

    def divergence(model: Any) -> Tensor:
        pairs = zip(batches, targets, strict=True)
        terms = (target.exp() * (target - predict(model, batch)) for batch, target in pairs)
        return torch.cat([term.sum(-1).mean(-1) for term in terms])

    return divergence


def get_passages(model: Any, tokenizer: Any, text: Path | None) -> Tensor:
    """Draw passages from the file or, without one, let the model write them."""
    count = sum(PASSAGES.values())
    if text is None:
        starts = torch.full((count, 1), model.config.bos_token_id)
        return model.generate(
            starts,
            attention_mask=torch.ones_like(starts),
            do_sample=True,
            top_k=0,
            min_length=PASSAGE_TOKENS,
            max_length=PASSAGE_TOKENS,
            no_repeat_ngram_size=3,  # Otherwise many passages end in nothing but line breaks.
        )
    tokens = torch.tensor(tokenizer.encode(text.read_text("utf-8"), verbose=False))
    if len(tokens) < count * PASSAGE_TOKENS:
        raise SystemExit(f"{text} has {len(tokens):,} tokens, but needs {count * PASSAGE_TOKENS:,}")
    passages = tokens.unfold(0, PASSAGE_TOKENS, PASSAGE_TOKENS)
    return passages[torch.randperm(len(passages))[:count]]


def uniform_cells(config: GPT2Config, widths: range, limit: float) -> list[Cell]:
    """For each number of heads, return the widest cell with equal layers that is in the limit."""
    widest: dict[int, Cell] = {}
    for heads in range(1, config.n_head + 1):
        for width in widths:
            cell = every_layer(config, heads, width)
            if count_parameters(config, cell) <= limit:
                widest[heads] = cell
    return list(widest.values())


def every_layer(config: GPT2Config, heads: Any, width: Any) -> dict[str, Any]:
    both = {"heads": heads, "width": width}
    return {f"{name}{layer}": both[name] for name in both for layer in range(config.n_layer)}


def parse_options() -> Namespace:
    parser = ArgumentParser(description=__doc__, formatter_class=ArgumentDefaultsHelpFormatter)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    parser.add_argument("--limit", type=float, default=70e6, help="the most parameters to keep")
    parser.add_argument("--text", type=Path, help="a file to use instead of generated text")
    parser.add_argument("--trials", type=int, default=80, help="how many cells the search tries")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the text and the search")
    parser.add_argument("--out", type=Path, default="small-gpt2", help="where to save the model")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    config = AutoConfig.from_pretrained(options.model)
    if not isinstance(config, GPT2Config):
        raise SystemExit(f"{options.model} is a {config.model_type}, and not a GPT-2")
    size = partial(count_parameters, config)
    widths = range(WIDTH_STEP, full_width(config) + 1, WIDTH_STEP)
    uniform = uniform_cells(config, widths, options.limit)
    if not uniform:
        raise SystemExit(f"--limit must be at least {size(every_layer(config, 1, WIDTH_STEP)):,}")

    whole = GPT2LMHeadModel.from_pretrained(options.model, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    torch.manual_seed(options.seed)
    passages = get_passages(whole, tokenizer, options.text)
    for_ranking, for_search, held_out = passages.split(list(PASSAGES.values()))
    build = partial(shrink, whole, rank(whole, for_ranking))
    divergence = divergence_from(whole, for_search)

    def objective(cell: Cell) -> float:
        return divergence(build(cell)).mean().item()

    search = Search(
        every_layer(config, Int(1, config.n_head), Int(widths[0], widths[-1], step=WIDTH_STEP)),
        direction="minimize",
        seed=options.seed,
        metrics={"parameters": size},
        limits={"parameters": (None, options.limit)},
    )
    # The comparison needs the uniform cells' results anyway, so the search may start from them.
    for cell in uniform:
        search.add(cell, objective(cell))
    best_uniform = search.best
    best = search.run(objective, queries=options.trials)
    assert best is not None and best_uniform is not None

    build(best.cell).save_pretrained(options.out)
    tokenizer.save_pretrained(options.out)
    loaded = load(options.out)
    assert loaded.num_parameters() == best.metrics["parameters"]
    torch.testing.assert_close(divergence(loaded).mean().item(), best.value, rtol=1e-4, atol=1e-6)

    unseen_divergence = divergence_from(whole, held_out)
    before, after = unseen_divergence(build(best_uniform.cell)), unseen_divergence(loaded)
    print(f"Whole: {whole.num_parameters():,} parameters")
    for name, trial, unseen in [("Uniform", best_uniform, before), ("Searched", best, after)]:
        print(f"{name}: {size(trial.cell):,} parameters, {trial.cell}")
        print(f"  KL divergence: {trial.value:.3f} in the search, {unseen.mean():.3f} held out")
    change = after - before
    error = change.std() / len(change) ** 0.5
    print(f"Searched minus uniform, held out: {change.mean():+.3f} (standard error {error:.3f})")
    print(f"The searched model is in {options.out}, and gives the same divergence when loaded.")


if __name__ == "__main__":
    main()
