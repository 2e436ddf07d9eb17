"""Kernels on NAS-Bench-101 graphs, each of which is packed into one integer.

A *graph* has a byte for each of seven *slots*, the lowest byte first. The input is slot 0, the
output is slot 6, and the slots between hold the operations. Bit s of a slot's byte, for s from 0 to
5, says that slot s feeds it. The top two bits are its operation, or 0 for none. So input → 3×3
convolution → output has 0b01_000001 in byte 1 and 0b00_000010 in byte 6. A *mask* is a set of
slots, with a bit for each.

Many graphs describe the same cell. Its *key* is the one that stands for them all: pruned of
vertices that lie on no path from input to output, and in the vertex order of the official files.
The order matters to the network, whose earliest vertices take any odd channels.
"""

import numpy as np

from simnas.spaces.keyed import INFEASIBLE
from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel, lean_kernel

INPUT, OUTPUT, SLOTS = 0, 6, 7
MAX_EDGES = 9
CONV3X3, CONV1X1, MAXPOOL = 1, 2, 3
OPERATION_COUNT = 3

SLOT_BITS = 8
OPERATION_SHIFT = 6  # A slot's operation lies above its predecessors.
_PREDECESSOR_MASK, _OPERATION_MASK = 0b111111, 0b11
ALL_EDGES = 0x3F3F3F3F3F3F3F  # the predecessor bits of every slot
_EDGES_FROM_INPUT = 0x01010101010101  # the lowest bit of every slot
# An *order* lists slots in one integer, with three bits for each position.
_POSITION_BITS, _POSITION_MASK = 3, 0b111
_MOST_NEIGHBOURS = 128

EDGE_GENES = 21  # A vector has a number, or *gene*, for each pair of slots.
GENE_OPERATIONS = (CONV1X1, CONV3X3, MAXPOOL)  # by thirds of [0, 1], as in the authors' code


@kernel
def predecessors(graph: int, slot: int) -> int:
    """Return the mask of the slots that feed `slot`."""
    return (graph >> (SLOT_BITS * slot)) & _PREDECESSOR_MASK


@kernel
def operation(graph: int, slot: int) -> int:
    """Return the code of the slot's operation, or 0 if it has none."""
    return (graph >> (SLOT_BITS * slot + OPERATION_SHIFT)) & _OPERATION_MASK


@kernel
def edge_bit(source: int, target: int) -> int:
    """Return the graph that has this edge and nothing else."""
    return 1 << (SLOT_BITS * target + source)


@kernel
def with_operation(graph: int, slot: int, code: int) -> int:
    """Return the graph with the slot's operation replaced."""
    shift = SLOT_BITS * slot + OPERATION_SHIFT
    return (graph & ~(_OPERATION_MASK << shift)) | (code << shift)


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
    return count_bits((graph >> slot) & _EDGES_FROM_INPUT)


@kernel
def interior_count(key: int) -> int:
    """Return how many operations a cell has. They fill slots 1 to that number."""
    count = 0
    while operation(key, count + 1):
        count += 1
    return count


@kernel
def live_slots(graph: int) -> int:
    """Return the mask of the slots on some path from the input to the output."""
    fed = 1 << INPUT  # the slots that the input reaches
    feeding = 1 << OUTPUT  # the slots that reach the output
    before = 0
    while fed + feeding != before:  # Both masks only grow, so an equal sum means no change.
        before = fed + feeding
        for slot in range(1, SLOTS):
            is_fed = predecessors(graph, slot) & fed != 0
            fed |= int(is_fed) << slot
            from_end = SLOTS - slot
            reaches_output = (feeding >> from_end) & 1
            feeding |= predecessors(graph, from_end) * reaches_output
    return fed & feeding


@kernel
def _relabel(graph: int, order: int, length: int) -> int:
    """Return the graph with its slots moved to their positions, 1 to `length`, in `order`.

    The output keeps its slot, and slots that `order` leaves out are dropped.
    """
    relabelled = 0
    for position in range(1, length + 1):
        old = (order >> (_POSITION_BITS * position)) & _POSITION_MASK
        byte = operation(graph, old) << OPERATION_SHIFT
        for earlier in range(position):
            old_source = (order >> (_POSITION_BITS * earlier)) & _POSITION_MASK
            byte |= ((predecessors(graph, old) >> old_source) & 1) << earlier
        new = OUTPUT if old == OUTPUT else position
        relabelled |= byte << (SLOT_BITS * new)
    return relabelled


@kernel
def _precedes(graph: int, other: int) -> bool:
    """Say whether the benchmark's authors list `graph` first: by edges, then by operations."""
    if graph & ALL_EDGES != other & ALL_EDGES:
        return graph & ALL_EDGES < other & ALL_EDGES
    for slot in range(1, OUTPUT):
        if operation(graph, slot) != operation(other, slot):
            return operation(graph, slot) < operation(other, slot)
    return False


@kernel
def canonical(graph: int) -> int:
    """Return the key of a graph in any vertex order, or INFEASIBLE. Limits apply after pruning."""
    live = live_slots(graph)
    edges = 0
    for slot in range(1, SLOTS):
        is_live = (live >> slot) & 1
        edges += count_bits(predecessors(graph, slot) & live) * is_live
    if edges == 0 or edges > MAX_EDGES:
        return INFEASIBLE

    # Try, depth first, every order in which all edges run forward, and keep the graph that comes
    # first. A cycle allows no such order, and stays INFEASIBLE.
    key = INFEASIBLE
    last = count_bits(live) - 1
    order = 0  # the slots placed so far; the input is at position 0
    waiting = live & ~(1 << INPUT)  # the mask of those not yet placed
    position, slot = 1, 1  # the position to fill, and the slot to try there
    while position:
        if slot == SLOTS:  # All were tried here, so take back the slot placed before.
            position -= 1
            slot = (order >> (_POSITION_BITS * position)) & _POSITION_MASK
            order ^= slot << (_POSITION_BITS * position)
            waiting |= 1 << slot
        elif (waiting >> slot) & 1 and not predecessors(graph, slot) & waiting:
            extended = order | (slot << (_POSITION_BITS * position))
            if position == last:
                relabelled = _relabel(graph, extended, last)
                if key == INFEASIBLE or _precedes(relabelled, key):
                    key = relabelled
            else:
                order = extended
                waiting ^= 1 << slot
                position, slot = position + 1, 0
        slot += 1
    return key


@kernel
def decode_keys(vectors: Floats) -> Ints:
    """Return the key, or INFEASIBLE, for each row of `vectors` (cells × 26 genes from 0 to 1).

    The first 21 genes are the adjacency matrix's upper triangle, row by row, where more than a half
    means an edge. The last five choose the operations.
    """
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


@lean_kernel
def _add_neighbour(found: Ints, count: int, key: int, graph: int) -> int:
    """Append the key of `graph` to `found[:count]`, and return the new count.

    It is left out if it is infeasible, is `key` itself or was found before.
    """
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
    """Return the distinct keys that differ by one operation, one edge or one new vertex."""
    found, count = np.empty(_MOST_NEIGHBOURS, np.int64), 0
    spare = interior_count(key) + 1  # the first slot without an operation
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
    """Return the keys of the cells with that many operations, each once."""
    keys = []
    used_slots = ((1 << (interior + 1)) - 1) | (1 << OUTPUT)
    possible_edges = (interior + 2) * (interior + 1) // 2
    for pattern in range(1 << possible_edges):
        if count_bits(pattern) > MAX_EDGES:
            continue
        # The vertex at position p takes the pattern's next p bits as its predecessors.
        wiring, rest = 0, pattern
        for position in range(1, interior + 2):
            slot = position if position <= interior else OUTPUT
            sources = rest & ((1 << position) - 1)
            wiring |= sources << (SLOT_BITS * slot)
            rest >>= position
        if live_slots(wiring) != used_slots:
            continue
        for choice in range(OPERATION_COUNT**interior):  # It has a digit for each slot.
            graph = wiring
            for slot in range(1, interior + 1):
                digit = choice // OPERATION_COUNT ** (slot - 1) % OPERATION_COUNT
                graph = with_operation(graph, slot, digit + 1)
            if canonical(graph) == graph:
                keys.append(graph)
    return np.array(keys)
