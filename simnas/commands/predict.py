"""Give the class of each image, and its probability."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from simnas.commands.parser import Parser, user_path
from simnas.support.errors import InputError, inert, require_extra

_COLUMNS = ("file", "class", "probability")


def predict_main(arguments: Sequence[str]) -> int:
    """Run `simnas predict` with those arguments, and return its exit status."""
    parser = Parser(prog="simnas predict", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("folder", type=user_path, metavar="DIR", help="the output of simnas images, or its weights")
    add("images", type=user_path, nargs="+", metavar="IMAGE", help="files, or folders of them")
    add("--csv", type=user_path, metavar="FILE", help="write this file in place of the table")
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: _predict(options))


def _predict(options: Namespace) -> None:
    # Otherwise `--csv *.png` would overwrite the first picture.
    if options.csv and options.csv.suffix.lower() != ".csv":
        raise InputError(f"--csv needs a name that ends in .csv, not {options.csv}")
    require_extra("torch", "predicting")
    # These import PyTorch, which --help must work without.
    from simnas.training.classifier import Classifier
    from simnas.training.images.batches import readable_batches

    classifier = Classifier.load(options.folder)
    files = [file for path in options.images for file in _files_of(path)]
    rows = []
    for batch in readable_batches(files, classifier.blueprint.shape):
        for problem in batch.problems:
            print(inert(problem), file=sys.stderr)
        if batch.files:
            for file, row in zip(batch.files, classifier.probabilities(batch.pixels), strict=True):
                rows.append((str(file), classifier.classes[row.argmax()], float(row.max())))
    if options.csv:
        _write_csv(options.csv, rows)
    elif rows:
        texts = [(inert(file), inert(name), f"{share:.4f}") for file, name, share in rows]
        print(tabulate(texts, _COLUMNS, disable_numparse=True))
    if missing := len(files) - len(rows):
        raise InputError(f"{missing:,} of the {len(files):,} files, named above, have no answer")


def _files_of(path: Path) -> list[Path]:
    """Return the file itself, or a folder's pictures at any depth, and name its other files."""
    from simnas.training.images.layout import other_files_under, pictures_under

    if not path.is_dir():
        return [path]
    try:
        pictures, others = sorted(pictures_under(path)), sorted(other_files_under(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error}. Check its permissions") from None
    for file in others:
        print(inert(f"Passed over {file}, which is not named as a picture"), file=sys.stderr)
    if not pictures:
        raise InputError(f"the folder {path} has no pictures; check the path")
    return pictures


def _write_csv(path: Path, rows: list[tuple[str, str, float]]) -> None:
    import pandas as pd  # It is slow to import, and a table does without it.

    from simnas.reports.csv_files import write_frame

    # A file's name may have bytes that are no UTF-8.
    storable = [(file.encode(errors="backslashreplace").decode(), *rest) for file, *rest in rows]
    try:
        write_frame(path, pd.DataFrame(storable, columns=_COLUMNS).round(6))
    except OSError as error:
        raise InputError(f"{error}. Choose a writable --csv with free space") from None
    print(f"Wrote the classes of {len(rows):,} files to {path}")
