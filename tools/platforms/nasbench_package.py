"""Compare our reader of NAS-Bench-101 with the `nasbench` package, on a file of made-up scores.

The package is not on PyPI. With a clone of google-research/nasbench in CLONE, make its interpreter
in a folder ENV:

    micromamba create -p ENV -c conda-forge python=3.7 pip
    ENV/bin/pip install tensorflow==1.15.5 'protobuf<3.21' CLONE

Then run `python -m tools.platforms.nasbench_package ENV`.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from simnas.benchmarks.nb101.official import read_trainings
from simnas.spaces.nb101.space import Space101
from tools.synthetic_nb101 import records, write_tfrecord

# This runs beside the package, which finds each cell by a hash that it computes itself.
_ANSWERS = """\
import json, pathlib, sys
from nasbench import api

folder = pathlib.Path(sys.argv[1])
nasbench = api.NASBench(str(folder / "made_up.tfrecord"))
names = "final_validation_accuracy", "final_test_accuracy", "final_training_time"
answers = []
for matrix, operations in json.loads((folder / "cells.json").read_text()):
    fixed, computed = nasbench.get_metrics_from_spec(api.ModelSpec(matrix, operations))
    size = fixed["trainable_parameters"]
    answers.append([[size] + [repeat[name] for name in names] for repeat in computed[108]])
(folder / "answers.json").write_text(json.dumps(answers))
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--cells", type=int, default=500)
    arguments = parser.parse_args()
    space, rng = Space101(), np.random.default_rng(0)
    cells = list(dict.fromkeys(space.sample(rng) for _ in range(arguments.cells)))
    ours = defaultdict(list)
    with TemporaryDirectory() as name:
        folder = Path(name)
        payloads = records(cells, budgets=(4, 108), official_hashes=True)
        for each in read_trainings(write_tfrecord(folder / "made_up.tfrecord", payloads)):
            ours[each.cell].append([each.parameters, each.valid, each.test, each.seconds])
        graphs = [(cell.matrix.tolist(), cell.operations) for cell in cells]
        (folder / "cells.json").write_text(json.dumps(graphs))
        subprocess.run([arguments.environment / "bin/python", "-c", _ANSWERS, folder], check=True)
        theirs = json.loads((folder / "answers.json").read_text())
    differences = sum(ours[cell] != answer for cell, answer in zip(cells, theirs, strict=True))
    print(f"The answers differ for {differences} of {len(cells)} cells")
    return int(differences > 0)


if __name__ == "__main__":
    raise SystemExit(main())
