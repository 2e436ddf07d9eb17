"""Write a trained network as a model that runs without simnas, and check it."""

from argparse import Namespace
from collections.abc import Sequence

from simnas.commands.parser import Parser, user_path
from simnas.support.errors import InputError, require_extra


def export_main(arguments: Sequence[str]) -> int:
    """Run `simnas export` with those arguments, and return its exit status."""
    parser = Parser(prog="simnas export", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("folder", type=user_path, metavar="DIR", help="the output of simnas images, or its weights")
    add("model", type=user_path, metavar="MODEL", help="an .onnx file, or .pt2 for torch.export")
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: _export(options))


def _export(options: Namespace) -> None:
    require_extra("torch", "exporting")
    # These import PyTorch, which --help must work without.
    from simnas.support.output_folder import refuse_input_as_output
    from simnas.training.classifier import Classifier
    from simnas.training.export import CHECKED_BATCHES, CLASSES, INPUT, OUTPUT, export, input_type

    refuse_input_as_output(options.model, options.folder)
    classifier = Classifier.load(options.folder)
    try:
        error = export(classifier, options.model)
    except OSError as cause:
        raise InputError(f"{cause}. Choose a writable place with free space") from None
    kind, shape = input_type(classifier.blueprint), ", ".join(map(str, classifier.blueprint.shape))
    note = "" if kind == "uint8" else ", on the scale of the training images, which were not bytes"
    print(
        f"Wrote {options.model} ({options.model.stat().st_size:,} bytes)\n"
        f"Input: {INPUT}, {kind} of the shape (batch, {shape}){note}\n"
        f"Output: {OUTPUT} of the shape (batch, {len(classifier.classes)}), "
        f"whose names the file holds as {CLASSES!r}\n"
        f"Checked against the original on {sum(CHECKED_BATCHES)} random images: "
        f"no probability differs by more than {error:.1g}"
    )
