"""Features have names in words, and a space can be made anew from its identity."""

import numpy as np
import pytest

from simnas import (
    CategoricalSpace,
    Choice,
    EdgeCellSpace,
    Float,
    Int,
    NodeCellSpace,
    ParameterSpace,
    Part,
    get_space,
)
from simnas.spaces.identities import space_of
from simnas.spaces.tabular.space import TableSpace

GRAPHS = [
    *map(get_space, ["101", "201", "301"]),
    EdgeCellSpace(["a", "none", "b"], 5),
    NodeCellSpace(["a", "b"], 6, 8),
]
MIXED = ParameterSpace(
    {
        "rate": Float(1e-4, 1, log=True),
        "kind": ["é, when={", "1", 2, None, (3, 3), np.tanh],
        "depth": Int(1, 4, when={"kind": [2]}),
        "flag": Choice([True, False]),
        "inner": ParameterSpace({"a": [1, 2], "b": Float(0, 1, when={"a": [1]})}),
        "cell": Part(get_space("201"), when={"flag": [True]}),
    }
)


def paths_in(diagram, node, operations=()):
    """Yield the operations along each path from a node to the output, by walking the picture."""
    if node == len(diagram.nodes) - 1:
        yield operations
    is_on_edges = any(label for _, _, label in diagram.edges)
    for source, target, label in diagram.edges:
        if source == node:
            name = label if is_on_edges else diagram.nodes[target].removesuffix("-bn-relu")
            passed = () if name in ("", "output") else (name,)
            yield from paths_in(diagram, target, operations + passed)


@pytest.mark.parametrize("space", GRAPHS, ids=lambda space: space.name)
def test_the_named_paths_are_those_of_the_picture(space):
    for cell in space.samples(40, np.random.default_rng(0)):
        names = space.feature_names(cell)
        assert len(set(names)) == len(list(space.features(cell)))
        expected = set()
        for kind, diagram in zip(("normal", "reduction"), cell.diagrams(), strict=False):
            for source in (0, 1) if space.name == "301" else (0,):
                for path in paths_in(diagram, source):
                    name = f"path {' → '.join(path or ('input', 'output'))}"
                    is_darts = space.name == "301"
                    expected.add(f"{kind}: {name} from input {source}" if is_darts else name)
        assert {name for name in names if "path " in name} == expected


def test_degrees_and_edges_are_named():
    operations = ["input", "maxpool3x3", "output"]
    cell = get_space("101").from_matrix([[0, 1, 1], [0, 0, 1], [0, 0, 0]], operations)
    assert set(get_space("101").where(bool).feature_names(cell)) >= {
        "input with 2 edges out",
        "output with 2 edges in",
        "maxpool3x3 with 1 edge in",
    }
    darts = get_space("301")
    cell = darts.sample(np.random.default_rng(0))
    operation, source = cell.to_genotype().reduce[7]
    assert set(darts.feature_names(cell)) >= {
        f"reduction: {operation} on edge {source}-5",
        f"reduction: {operation} on the second edge into node 5",
    }


def test_parameters_and_tables_name_their_features():
    space = ParameterSpace({"depth": Int(1, 8), "part": CategoricalSpace({"a": ["x", "y"]})})
    names = space.feature_names(space.cell({"depth": 3, "part": "a=y"}))
    assert names == ["depth from 1 to 4", "depth from 3 to 4", "depth = 3", "part: a = y"]
    table = TableSpace({"width": [8, 16, 32]}, np.arange(3)[:, None])
    assert set(table.feature_names(table.at(0))) == {"width = 8", "width from 8 to 16"}


@pytest.mark.parametrize("space", [*GRAPHS, MIXED, CategoricalSpace({"a b": [0.1, "it's", None]})])
def test_a_space_is_made_anew_from_its_identity(space):
    rebuilt = space_of(space.identity)
    for cell in space.samples(30, np.random.default_rng(0)):
        twin = rebuilt.cell(str(cell))
        assert (str(twin), rebuilt.features(twin)) == (str(cell), space.features(cell))


def test_an_identity_is_never_run(tmp_path):
    call = f"open({str(tmp_path / 'made')!r}, 'w')"
    for identity in ("Mine", f"CategoricalSpace {call}", f'ParameterSpace {{"a": "Int({call})"}}'):
        assert space_of(identity) is None
    assert not list(tmp_path.iterdir())
