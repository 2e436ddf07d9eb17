"""A space of your own through the protocol: networks of four layers that never get wider."""

from collections.abc import Sequence

from simnas import Search, Space

Cell = tuple[int, ...]


class Widths(Space):
    dimensions = 4

    def decode(self, vector: Sequence[float]) -> Cell:
        return tuple(sorted((16 * (1 + round(15 * gene)) for gene in vector), reverse=True))

    def neighbours(self, cell: Cell) -> list[Cell]:
        moved = [
            (*cell[:i], cell[i] + step, *cell[i + 1 :]) for i in range(4) for step in (-16, 16)
        ]
        return [new for new in moved if 256 >= new[0] >= new[1] >= new[2] >= new[3] >= 16]

    def features(self, cell: Cell) -> list[tuple[int, int]]:
        # "Layer i is at least this wide", so that near widths share most of their features.
        return [(i, least) for i, width in enumerate(cell) for least in range(16, width + 1, 16)]

    def parse(self, text: str) -> Cell:
        return tuple(int(word) for word in text.strip("()").split(","))


def loss(widths: Cell) -> float:
    """Stands in for your training."""
    return sum(
        (width - ideal) ** 2 for width, ideal in zip(widths, (208, 128, 64, 48), strict=True)
    )


if __name__ == "__main__":
    print("Best:", Search(Widths(), direction="minimize").run(loss, queries=80))
