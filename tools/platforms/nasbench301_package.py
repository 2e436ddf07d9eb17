"""Compare our reader of NAS-Bench-301 with the `nasbench301` package, on made-up models.

Make the package's interpreter in a folder ENV:

    micromamba create -p ENV -c conda-forge python=3.7 pip
    ENV/bin/pip install nasbench301==0.3 xgboost==1.0.2 lightgbm==2.3.1 ConfigSpace==0.4.19 \\
        seaborn scikit-learn ipython pathvalidate tqdm requests

Then run `python -m tools.platforms.nasbench301_package ENV`.
"""

import argparse
import json
import os
import subprocess
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from simnas import get_space, load_benchmark
from simnas.benchmarks.base import SECONDS, VALID
from simnas.benchmarks.nb301.simulated import Simulated301
from simnas.spaces.darts.space import DartsCell
from tools.synthetic_nb301 import official_columns, random_keys

_TRAINING_GENOTYPES = 3000
_TOLERANCE = 1e-5  # This is relative, and allows for XGBoost's sums in single precision.


def write_training_data(path: Path) -> None:
    keys = random_keys(_TRAINING_GENOTYPES, seed=0)
    scores = Simulated301(get_space("301")).predict(keys)
    percent, seconds = 100 * scores[:, VALID], scores[:, SECONDS]
    np.savez(path, columns=official_columns(keys), percent=percent, seconds=seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--genotypes", type=int, default=200)
    arguments = parser.parse_args()
    cells = [DartsCell(key) for key in random_keys(arguments.genotypes, seed=1).tolist()]
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SIMNAS_CACHE"] = str(folder / "cache")
        write_training_data(folder / "training.npz")
        (folder / "genotypes.json").write_text(json.dumps([cell.to_genotype() for cell in cells]))
        script = Path(__file__).with_name("nasbench301_answers.py")
        subprocess.run([arguments.environment / "bin/python", script, folder], check=True)
        theirs = np.array(json.loads((folder / "answers.json").read_text()))
        warnings.filterwarnings("ignore", ".* miss values reported for the official")
        ours = load_benchmark("301", folder / "models").means(cells)[:, [VALID, SECONDS]]
    theirs[:, 0] /= 100
    gaps = np.abs(ours / theirs - 1).max(axis=0)
    for what, answers, gap in zip(("accuracies", "times"), theirs.T, gaps, strict=True):
        print(f"{len(set(answers))} different {what}, with a relative gap of at most {gap:.1e}")
    return int(not (gaps < _TOLERANCE).all())


if __name__ == "__main__":
    raise SystemExit(main())
