"""Draw the pictures of docs/method.md: `python -m tools.draw_doc_pictures`."""

import argparse
from pathlib import Path

from simnas import Search, draw_cell, draw_network, load_benchmark

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
CELL = "input conv3x3-bn-relu conv1x1-bn-relu maxpool3x3 output | 0-1 0-3 0-4 1-2 2-4 3-4"
TRIALS = 60


def draw_pictures(folder: Path) -> None:
    """Write a picture of one cell, and one of a short search's similarity network."""
    benchmark = load_benchmark("101", seed=0)
    draw_cell(benchmark.space.parse(CELL), folder / "cell.png")

    search = Search(benchmark.space, "suals-wa", seed=0)
    search.run(lambda cell: benchmark.query(cell).valid, queries=TRIALS)
    figure = draw_network(search)
    figure.suptitle(f"Scores: {benchmark.source}")
    figure.savefig(folder / "network.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=PICTURES, help="the folder (docs/pictures)")
    draw_pictures(parser.parse_args().out)


if __name__ == "__main__":
    main()
