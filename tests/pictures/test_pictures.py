import numpy as np
import pytest

from simnas import InputError, Search, draw_cell, draw_network
from tests.example_spaces import SPACES


@pytest.mark.parametrize("name", ["101", "201", "301", "edges", "nodes"])
def test_a_cell_shows_every_node_and_edge(name, tmp_path):
    cell = SPACES[name].sample(np.random.default_rng(1))
    figure = draw_cell(cell, tmp_path / "cell.svg")
    for axes, diagram in zip(figure.axes, cell.diagrams(), strict=True):
        labels = [diagram.title, *diagram.nodes, *(label for *_, label in diagram.edges if label)]
        assert [text.get_text() for text in axes.texts] == labels
        assert len(axes.patches) == len(diagram.edges)


@pytest.mark.parametrize(("name", "queries"), [("suade-wa", 60), ("rs", 1)])
def test_a_network_shows_true_and_predicted_cells(builtin, tmp_path, name, queries):
    search = Search("101", name)
    with pytest.raises(InputError, match="no result"):
        draw_network(search)
    search.run(builtin.mean, queries)
    axes = draw_network(search, tmp_path / "network.png").axes[0]
    dots = {item.get_label(): item.get_offsets() for item in axes.collections}
    assert len(dots["True"]) == queries
    assert len(dots.get("Predicted", [])) == len(
        search.algorithm.predictions().keys() - search.algorithm.values
    )
    assert (
        axes.lines[0].get_xydata()[-1].tolist()
        == dots[f"Best: {search.best.value:.5g}"][0].tolist()
    )
