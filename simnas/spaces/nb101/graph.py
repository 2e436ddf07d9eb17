"""Kernels on NAS-Bench-101 graphs.

A graph is one integer with a byte for each of seven slots: the input is slot 0 and the output is
slot 6. A byte's low six bits are the slot's predecessors and its top two are the operation.
A *key* is the one graph that stands for a cell: pruned, and in the vertex order of the official
files. The order matters to the network, whose earliest vertices take any odd channels.
"""

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

INPUT, OUTPUT, SLOTS = 0, 6, 7
MAX_EDGES = 9
CONV3X3, CONV1X1, MAXPOOL = 1, 2, 3
INFEASIBLE = -1
_ALL_EDGES = 0x3F3F3F3F3F3F3F

EDGE_GENES = 21
GENE_OPERATIONS = (CONV1X1, CONV3X3, MAXPOOL)  # by thirds of [0, 1], as in the authors' code


@kernel
def predecessors(graph: int, slot: int) -> int:
    return (graph >> 8 * slot) & 0b111111


@kernel
def operation(graph: int, slot: int) -> int:
    return (graph >> 8 * slot + 6) & 0b11


@kernel
def edge_bit(source: int, target: int) -> int:
    return 1 << 8 * target + source


@kernel
def with_operation(graph: int, slot: int, code: int) -> int:
    return graph & ~(0b11 << 8 * slot + 6) | code << 8 * slot + 6


@kernel
def count_bits(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@kernel
def in_degree(graph: int, slot: int) -> int:
    return count_bits(predecessors(graph, slot))


@kernel
def out_degree(graph: int, slot: int) -> int:
    return count_bits(graph >> slot & 0x01010101010101)


@kernel
def interior_count(key: int) -> int:
    """How many operations a cell has. They fill slots 1 to that number."""
    count = 0
    while operation(key, count + 1):
        count += 1
    return count


@kernel
def live_slots(graph: int) -> int:
    """The mask of the slots on some path from the input to the output."""
    fed, feeding, before = 1 << INPUT, 1 << OUTPUT, 0
    while fed + feeding != before:
        before = fed + feeding
        for slot in range(1, SLOTS):
            fed |= int(predecessors(graph, slot) & fed != 0) << slot
            feeding |= predecessors(graph, SLOTS - slot) * (feeding >> SLOTS - slot & 1)
    return fed & feeding


@kernel
def _relabel(graph: int, order: int, length: int) -> int:
    """The graph whose slot p is the old slot in the p-th three bits of `order`."""
    relabelled = 0
    for position in range(1, length + 1):
        old = order >> 3 * position & 7
        byte = operation(graph, old) << 6
        for earlier in range(position):
            byte |= (predecessors(graph, old) >> (order >> 3 * earlier & 7) & 1) << earlier
        relabelled |= byte << 8 * (OUTPUT if old == OUTPUT else position)
    return relabelled


@kernel
def _precedes(graph: int, other: int) -> bool:
    """In the order in which the benchmark's authors listed graphs: by edges, then operations."""
    if graph & _ALL_EDGES != other & _ALL_EDGES:
        return graph & _ALL_EDGES < other & _ALL_EDGES
    for slot in range(1, OUTPUT):
        if operation(graph, slot) != operation(other, slot):
            return operation(graph, slot) < operation(other, slot)
    return False


@kernel
def canonical(graph: int) -> int:
    """The key of a graph in any vertex order, or INFEASIBLE. Limits apply after pruning."""
    live = live_slots(graph)
    edges = 0
    for slot in range(1, SLOTS):
        edges += count_bits(predecessors(graph, slot) & live) * (live >> slot & 1)
    if edges == 0 or edges > MAX_EDGES:
        return INFEASIBLE

    # Depth-first over the topological orders. A cycle allows none, and stays INFEASIBLE.
    last = count_bits(live) - 1
    key, order, waiting, position, slot = INFEASIBLE, 0, live & ~(1 << INPUT), 1, 1
    while position:
        if slot == SLOTS:
            position -= 1
            slot = order >> 3 * position & 7
            order ^= slot << 3 * position
            waiting |= 1 << slot
        elif waiting >> slot & 1 and not predecessors(graph, slot) & waiting:
            if position == last:
                relabelled = _relabel(graph, order | slot << 3 * position, last)
                if key == INFEASIBLE or _precedes(relabelled, key):
                    key = relabelled
            else:
                order |= slot << 3 * position
                waiting ^= 1 << slot
                position, slot = position + 1, 0
        slot += 1
    return key


@kernel
def decode_keys(vectors: Floats) -> Ints:
    """Each row is the adjacency matrix's upper triangle, row by row, and five operations."""
    keys = np.empty(len(vectors), np.int64)
    for row in range(len(vectors)):
        graph, gene = 0, 0
        for source in range(OUTPUT):
            for target in range(source + 1, SLOTS):
                graph |= edge_bit(source, target) * int(vectors[row, gene] > 0.5)
                gene += 1
        for slot in range(1, OUTPUT):
            value = vectors[row, EDGE_GENES + slot - 1]
            third = int(value > 1 / 3) + int(value > 2 / 3)
            graph = with_operation(graph, slot, GENE_OPERATIONS[third])
        keys[row] = canonical(graph)
    return keys


@kernel
def _add_neighbour(found: Ints, count: int, key: int, graph: int) -> int:
    neighbour = canonical(graph)
    if neighbour in (INFEASIBLE, key):
        return count
    for index in range(count):
        if found[index] == neighbour:
            return count
    found[count] = neighbour
    return count + 1


@kernel
def neighbour_keys(key: int) -> Ints:
    """The cells that differ by one operation or one edge."""
    found, count = np.empty(128, np.int64), 0
    spare = interior_count(key) + 1
    for slot in range(1, spare):
        for code in GENE_OPERATIONS:
            if code != operation(key, slot):
                count = _add_neighbour(found, count, key, with_operation(key, slot, code))
    for source in range(spare):
        for target in range(1, SLOTS):
            if target == source or spare <= target < OUTPUT:
                continue
            count = _add_neighbour(found, count, key, key ^ edge_bit(source, target))
            if spare < OUTPUT:
                # The edge that connects a dangling vertex. Without it, cells could only shrink.
                grown = key | edge_bit(source, spare) | edge_bit(spare, target)
                for code in GENE_OPERATIONS:
                    count = _add_neighbour(found, count, key, with_operation(grown, spare, code))
    return found[:count]


@kernel
def keys_of_size(interior: int) -> Ints:
    """The keys of the cells with that many operations, each once."""
    keys = []
    slots = (1 << interior + 1) - 1 | 1 << OUTPUT
    for pattern in range(1 << (interior + 2) * (interior + 1) // 2):
        if count_bits(pattern) > MAX_EDGES:
            continue
        wiring, rest = 0, pattern
        for position in range(1, interior + 2):
            slot = position if position <= interior else OUTPUT
            wiring |= (rest & (1 << position) - 1) << 8 * slot
            rest >>= position
        if live_slots(wiring) != slots:
            continue
        for choice in range(3**interior):
            graph = wiring
            for slot in range(1, interior + 1):
                graph = with_operation(graph, slot, choice // 3 ** (slot - 1) % 3 + 1)
            if canonical(graph) == graph:
                keys.append(graph)
    return np.array(keys)
