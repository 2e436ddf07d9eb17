import json
from collections import namedtuple
from math import ceil

import numpy as np
import pytest

from simnas import get_space
from simnas.spaces.darts.space import OPERATIONS
from simnas.support.errors import InputError

SPACE = get_space("301")
DARTS_V2 = """Genotype(normal=[('sep_conv_3x3', 0), ('sep_conv_3x3', 1), ('sep_conv_3x3', 0),
    ('sep_conv_3x3', 1), ('sep_conv_3x3', 1), ('skip_connect', 0), ('skip_connect', 0),
    ('dil_conv_3x3', 2)], normal_concat=[2, 3, 4, 5], reduce=[('max_pool_3x3', 0),
    ('max_pool_3x3', 1), ('skip_connect', 2), ('max_pool_3x3', 1), ('max_pool_3x3', 0),
    ('skip_connect', 2), ('skip_connect', 2), ('max_pool_3x3', 1)], reduce_concat=range(2, 6))"""
CELLS = SPACE.decode_many(np.random.default_rng(0).random((60, 32)))
TheirGenotype = namedtuple("Genotype", "normal normal_concat reduce reduce_concat")


def from_edges(edges):
    return SPACE.from_genotype(TheirGenotype(edges[:8], range(2, 6), edges[8:], range(2, 6)))


def edges_of(cell):
    return cell.to_genotype().normal + cell.to_genotype().reduce


def plain_features(cell):
    features = set()
    for half, edges in enumerate((edges_of(cell)[:8], edges_of(cell)[8:])):
        paths = {0: [(0,)], 1: [(1,)]}
        possible = [(source, node) for node in range(2, 6) for source in range(node)]
        for slot, (name, source) in enumerate(edges):
            node, operation = slot // 2 + 2, OPERATIONS.index(name)
            paths.setdefault(node, []).extend((*path, operation) for path in paths[source])
            extension = 11_204 + 154 * half + operation
            features |= {extension + 7 * slot, extension + 56 + 7 * possible.index((source, node))}
        for start, *steps in (path for node in range(2, 6) for path in paths[node]):
            number = sum(7**at * (step + 1) for at, step in enumerate(steps))
            features.add(2801 * (2 * half + start) + number)
    return sorted(features)


def test_features_agree_with_their_twin():
    deepest = from_edges([("dil_conv_5x5", source) for source in (0, 1, 1, 2, 2, 3, 3, 4)] * 2)
    assert SPACE.feature_count == 11_512
    for cell in [*CELLS, deepest]:
        assert SPACE.features(cell) == plain_features(cell)


def test_decoding_agrees_with_its_twin():
    for vector in np.random.default_rng(1).random((100, 32)):
        edges = []
        for node, genes in enumerate(vector.reshape(8, 4)):
            sources = list(range(node % 4 + 2))
            for source, operation in genes.reshape(2, 2):
                name = OPERATIONS[ceil(7 * operation) - 1]
                edges.append((name, sources.pop(ceil(len(sources) * source) - 1)))
        assert SPACE.decode(vector) == from_edges(edges)


def test_the_order_of_a_nodes_inputs_changes_nothing():
    for cell in CELLS:
        assert from_edges([edges_of(cell)[at ^ 1] for at in range(16)]) == cell


def test_there_are_120_neighbours_one_change_away():
    for cell in CELLS[:10]:
        own = {(at // 2, *edge) for at, edge in enumerate(edges_of(cell))}
        changes = []
        for other in map(
            SPACE.cell_type, SPACE.keys_in_turn(cell.key, np.random.default_rng(0)).tolist()
        ):
            (old,), (new,) = ((a - b) for a, b in both_ways(own, other))
            changes.append((old[1] != new[1], old[2] != new[2]))
        assert changes == [(False, True), *[(True, False)] * 4] * 24


def both_ways(own, other):
    theirs = {(at // 2, *edge) for at, edge in enumerate(edges_of(other))}
    return (own, theirs), (theirs, own)


def test_text_as_people_write_it():
    cell = SPACE.parse(DARTS_V2)
    positional = DARTS_V2
    for name in ("normal=", "normal_concat=", "reduce=", "reduce_concat="):
        positional = positional.replace(name, "")
    for text in (DARTS_V2.upper(), DARTS_V2.replace("'", '"'), f"  {positional}\n"):
        assert SPACE.parse(text) == cell


def pasted_spellings(cell):
    genotype = cell.to_genotype()
    grouped = genotype._replace(
        normal=[genotype.normal[at : at + 2] for at in range(0, 8, 2)],
        reduce=[tuple(genotype.reduce[at : at + 2]) for at in range(0, 8, 2)],
        normal_concat=range(2, 6),
    )
    wrapped = str(cell).replace("), ", "),\r\n\t")
    return [
        f"03/14 09:26:53 PM [INFO] (epoch #49) genotype = {cell}",
        f"DARTS_V2 = genotypes.{cell}  # the best (so far)",
        f"genotype (final): {grouped}\n03/14 valid_acc 88.1 [1, 2]",
        wrapped,
        str(cell).replace("normal_concat", "# the output\n normal_concat"),
        str(cell).replace("[2, 3, 4, 5]", "list(range(2, 6))").replace(" 0)", " np.int64(0))"),
        '"' + str(cell).replace("'", '""') + '"',
        str(cell).replace("('", "(\u2018").replace("',", "\u2019,").replace(" ", "\xa0"),
        json.dumps({"genotype": wrapped.replace("\t", "").replace("'", '"')}),
        json.dumps(genotype),
        json.dumps(grouped._replace(normal_concat=[2, 3, 4, 5])),
        json.dumps({"epoch": 3, "genotype": genotype._asdict()}, indent=2),
    ]


def test_a_genotype_is_found_in_what_people_paste():
    for cell in CELLS[:5]:
        for text in pasted_spellings(cell):
            assert SPACE.parse(text) == cell


def test_two_genotypes_in_one_text_are_refused():
    for text in pasted_spellings(CELLS[0]):
        for both in (f"{text}\n{CELLS[1]}", f"{CELLS[1]} {text}"):
            with pytest.raises(InputError, match="more than one genotype"):
                SPACE.parse(both)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("('dil_conv_3x3', 2)", "('none', 2)", "unknown operation 'none'"),
        ("('dil_conv_3x3', 2)", "('dil_conv_3x3', 5)", "node 5 can read 0 to 4"),
        ("('dil_conv_3x3', 2)", "('dil_conv_3x3', 0)", "reads 0 twice"),
        ("('dil_conv_3x3', 2)", "('dil_conv_3x3', 2.0)", "can read"),
        ("('dil_conv_3x3', 2)", "7", "write an edge like"),
        ("('dil_conv_3x3', 2)", "", "8 edges"),
        ("range(2, 6)", "range(2, 10000000000000000000000)", "reduce_concat must be"),
        ("range(2, 6)", "[4, 5]", "reduce_concat must be"),
        ("range(2, 6)", "open('ran', 'w')", "write Genotype"),
        ("range(2, 6))", "", "write Genotype"),
        ("range(2, 6)", "[" * 900 + "]" * 900, "write Genotype"),
        ("reduce=", "reduction=", "write Genotype"),
        ("reduce=", "normal=[], reduce=", "once"),
        ("Genotype", " " * 9000, "longer than"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_genotype_is_named_and_not_run(old, new, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        SPACE.parse(DARTS_V2.replace(old, new))
    assert not list(tmp_path.iterdir())
