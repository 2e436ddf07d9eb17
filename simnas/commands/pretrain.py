"""Pre-train a CATE encoder on the cells of a space. It needs no scores."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from simnas.commands.parser import Parser, user_path, whole_number
from simnas.support.errors import InputError, require_extra

if TYPE_CHECKING:
    from simnas.cate.presets import Recipe


def make_parser() -> Parser:
    """Return the command's parser. Each help text ends with the default, in brackets."""
    parser = Parser(prog="simnas pretrain", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--space", choices=["101", "301"], default="101", help="301 is DARTS (101)")
    add("--preset", choices=["full", "small"], default="small", help="full is CATE's size (small)")
    add("--out", type=user_path, required=True, metavar="FILE", help="the encoder's .safetensors")
    add("--steps", type=whole_number(0, 10**8), metavar="N", help="batches (the preset's)")
    add(
        "--mask",
        choices=["indirect", "direct"],
        help="the poster's is indirect (direct on 101, indirect on 301)",
    )
    add("--readout", choices=["mean", "last"], help="the nodes that make the vector (the preset's)")
    add("--pairs", choices=["similar", "random"], default="similar", help="(similar)")
    add("--cells", choices=["all", "small"], default="all", help="small: 6 vertices, 7 edges (all)")
    add("--seed", type=whole_number(0, 2**32), default=0, metavar="N", help="(0)")
    add("--device", help="such as cpu or cuda:1 (a GPU, if there is one)")
    return parser


def pretrain(options: Namespace) -> None:
    """Pre-train an encoder and write it to `--out`, resuming from a checkpoint beside that."""
    require_extra("torch", "pre-training")
    out = options.out
    checkpoint = out.parent / f"{out.name}.checkpoint"
    if out.exists():
        raise InputError(f"{out} exists already; remove it, or choose another --out")
    # These import PyTorch, which --help must work without.
    from simnas.cate.pretraining.loop import Pretrainer
    from simnas.support.torch_state import choose_device

    recipe = _recipe(options)
    device = choose_device(options.device)
    out.parent.mkdir(parents=True, exist_ok=True)
    print(f"Pre-training the {options.preset} model on {device}.", file=sys.stderr)
    encoder = Pretrainer(recipe, device).run(checkpoint)
    encoder.save(out)
    checkpoint.unlink(missing_ok=True)
    scores = encoder.pretraining
    print(
        f"Held-out masked operations: {scores.accuracy:.1%} of {scores.guesses:,} right, "
        f"against {scores.majority:.1%} for the majority guess.\nWrote {out}"
    )


def _recipe(options: Namespace) -> "Recipe":
    """Return the recipe that the options ask for. The preset fills in those not given."""
    from simnas.cate.presets import PRESETS, Recipe  # Its package imports Numba.

    preset, space = PRESETS[options.preset], options.space
    return Recipe(
        space=space,
        preset=options.preset,
        steps=preset.steps[space] if options.steps is None else options.steps,
        mask=options.mask or preset.masks[space],
        pairs=options.pairs,
        cells=options.cells,
        seed=options.seed,
        readout=options.readout or preset.readout,
    )


def pretrain_main(arguments: Sequence[str]) -> int:
    """Run `simnas pretrain` with those arguments, and return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: pretrain(options))
