"""Run `tools.platforms.windows` with a Python for Windows, under Wine.

Install Debian's `wine` and `wine64`, and make the interpreter in a folder ENV:

    CONDA_OVERRIDE_WIN=10 micromamba create -p ENV -c conda-forge --platform win-64 python=3.11
    pip install --platform win_amd64 --python-version 3.11 --only-binary :all: \\
        --target ENV/Lib/site-packages -r requirements.txt safetensors==0.4.0 colorama tzdata

Later builds of safetensors need a function that Wine 8 lacks. Then run
`python -m tools.platforms.wine ENV [CHECK ...]`. Wine keeps its own files in ENV/wine.
"""

import argparse
import os
import subprocess
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("checks", nargs="*")
    arguments = parser.parse_args()
    environment = arguments.environment.resolve()
    variables = os.environ | {
        "WINEPREFIX": str(environment / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b",  # This prefers the environment's C library to Wine's.
    }
    # Wine's pipes act as those of Windows 8 and later. If it calls itself Windows 7, as it does by
    # default, Python waits for empty messages that are gone, and joblib hangs.
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=variables, check=True)
    python = ["wine", str(environment / "python.exe"), "-u"]
    # Under Wine, Python starts only if its standard streams are pipes or a terminal.
    with subprocess.Popen(
        [*python, "-m", "tools.platforms.windows", *arguments.checks],
        cwd=Path(__file__).parents[2],
        env=variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        assert process.stdout is not None
        for line in process.stdout:
            print(line, end="", flush=True)
    return process.returncode


if __name__ == "__main__":
    raise SystemExit(main())
