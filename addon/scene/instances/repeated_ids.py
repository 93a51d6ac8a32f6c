"""Handles instances that share an id.

Nodes see the shared id. Blender's list of instances shows the first instance with that id, and each
later instance with a substitute id: the next number of a 48-bit congruential generator seeded by
the id. Converting between the two forms gives an instance the same identity, whichever way it was
read.
"""

from __future__ import annotations

import math

import numpy as np

from ...core.arrays import Floats, Ints, among

# The permutation by which Blender scrambles a seed.
_SCRAMBLE = np.frombuffer(
    bytes.fromhex(
        "a2a0193bf8ebaaeef31c67281ded00de952edc3f3a82354d6cba36d0f60c7932"
        "d159f4088b63892fb8b49783f28f18c751146587482042a880b54013b2227e57"
        "bc7f6b9d864cc8db7cd5254e5a557450cdb37abbc3cbb6e2e4ecfd980b96d39e"
        "5ca164f18161e1c42472498c904b843438ab78ca1f01d79311c158a931f9446d"
        "bf339c5f0994a38506c69a1e7b461530272b1b713c5bd66f62ac4fc2c00eb123"
        "a7df47b0776905e9e6e776730ffe6e9b56ef12a537fcaed9038edd10b9cec98d"
        "da2abd68179fbed40accd2e8433d70b7027d99d80d608a042c3e92e5af5307e0"
        "29a6c5e3f5f74a41266a165e522d21adf091ffea54fa661a4539cf75a488fb5d"
    ),
    np.uint8,
)


def occurrences(ids: Ints) -> Ints:
    """Returns, for each id, how many times the same id came before."""
    counts = np.zeros(len(ids), np.int32)
    ordered = np.sort(ids)
    is_repeat = ordered[1:] == ordered[:-1]
    if 0 < np.count_nonzero(is_repeat) < len(ids) // 8:
        # A few of a million hashed ids are always equal by chance.
        rows = among(ids, ordered[1:][is_repeat])
        counts[rows] = occurrences(ids[rows])
    elif is_repeat.any():
        indices = np.arange(len(ids))
        order = np.sort(ids.astype(np.int64) << 32 | indices) & 0xFFFFFFFF
        counts[order[1:]] = indices[1:] - np.maximum.accumulate(indices[1:] * ~is_repeat)
    return counts


def with_substitutes(ids: Ints, counts: Ints) -> Ints:
    """Returns the ids as Blender lists them, given each id's occurrence in `counts`."""
    repeats = np.flatnonzero(counts)
    result = ids.copy()
    result[repeats] = _number(_advance(_seed(ids[repeats]), counts[repeats]))
    return result


def without_substitutes(listed: Ints, locations: Floats) -> tuple[Ints, Ints]:
    """Recovers the ids and occurrences behind listed ids, each of which may span several rows.

    Among a million ids, about a hundred equal another id's substitute by chance. So matches between
    instances at different `locations` (n, 3) count only when there are more than chance explains. A
    substitute stays as it is if an earlier instance with the same id shows nothing, and so is not
    listed.
    """
    known, firsts, inverse = np.unique(listed, return_index=True, return_inverse=True)
    ids, counts = known.copy(), np.zeros(len(known), np.int32)
    roots = previous = np.arange(len(known))
    states, count = _seed(known), 0
    while len(roots):
        states, count = _advance(states, 1), count + 1
        numbers = _number(states)
        found = np.minimum(np.searchsorted(known, numbers), len(known) - 1)
        matches = (known[found] == numbers) & (firsts[found] > firsts[previous])
        apart = matches & (locations[firsts[found]] != locations[firsts[roots]]).any(axis=1)
        by_chance = len(roots) * len(known) / 2**32
        if apart.sum() <= by_chance + 6 * math.sqrt(by_chance):
            matches &= ~apart
        roots, previous, states = roots[matches], found[matches], states[matches]
        ids[previous], counts[previous] = known[roots], count
    return ids[inverse], counts[inverse]


def _seed(ids: Ints) -> Ints:
    def state_of(seeds: Ints) -> Ints:
        scrambled = seeds.astype(np.uint32) + _SCRAMBLE[seeds & 255]
        state: Ints = scrambled.astype(np.uint64) << np.uint64(16) | np.uint64(0x330E)
        return state

    states = state_of(ids)
    for _ in range(2):
        states = state_of(_number(_advance(states, 1)))
    return states


def _advance(states: Ints, steps: Ints | int) -> Ints:
    """Advances the generator by `steps`, by squaring. Only the low 48 bits of a state matter."""
    factor, term = 0x5DEECE66D, 0xB
    for bit in range(int(np.max(steps, initial=0)).bit_length()):
        stepped = states * np.uint64(factor) + np.uint64(term)
        states = np.where(steps >> bit & 1, stepped, states)
        factor, term = factor * factor % 2**48, (factor + 1) * term % 2**48
    return states


def _number(states: Ints) -> Ints:
    numbers: Ints = (states >> np.uint64(17) & np.uint64(0x7FFFFFFF)).astype(np.int32)
    return numbers
