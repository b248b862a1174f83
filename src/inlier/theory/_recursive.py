"""The recursions of RecPrefix and TreeLog. Each turns a domain of d bits into one of d + 1 values."""

from bisect import bisect_left
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from inlier._random import Randomness
from inlier.theory._multiset import Multiset
from inlier.theory._selection import by_depth, choose, pick

BASE_SIZE = 32
_MOST_SHUFFLED = 50_000_000


class StepParameters(NamedTuple):
    """What each private step spends, the Choosing Mechanism's threshold, and the records set aside."""

    epsilon: Fraction
    threshold: int
    trim: int


def _bits(domain_size: int) -> int:
    return (domain_size - 1).bit_length()


def levels(domain_size: int) -> int:
    """The recursive calls before the domain is small enough for the exponential mechanism."""
    return 0 if domain_size <= BASE_SIZE else 1 + levels(_bits(domain_size) + 1)


def _common_prefix(
    multiset: Multiset, free_bits: int, step: StepParameters, random: Randomness
) -> int | None:
    """The least value under a prefix that many records have."""
    prefixes = multiset.prefixes(free_bits)
    index = choose(prefixes.counts, step.epsilon, step.threshold, random)
    return None if index is None else prefixes.values[index] << free_bits


def rec_prefix(multiset: Multiset, domain_size: int, step: StepParameters, random: Randomness) -> int | None:
    if domain_size <= BASE_SIZE:
        return by_depth(multiset, domain_size, step.epsilon / 2, random)
    bits = _bits(domain_size)
    lower = multiset.window(0, multiset.size - 2 * step.trim)
    length = rec_prefix(pair_lengths(lower, bits, random), bits + 1, step, random)
    if length is None:
        return None
    free_bits = max(bits - length - 1, 0)
    if (least := _common_prefix(lower, free_bits, step, random)) is None:
        return None
    greatest = min(least + (1 << free_bits), domain_size) - 1
    above = multiset.size - multiset.below(greatest) + random.discrete_laplace(step.epsilon)
    return greatest if 2 * above >= 3 * step.trim else least


def pair_lengths(multiset: Multiset, bits: int, random: Randomness) -> Multiset:
    """Pair the records at random, and give the bits that each pair shares."""
    if multiset.size > _MOST_SHUFFLED:
        raise ValueError(f"RecPrefix shuffles its records, and takes at most {_MOST_SHUFFLED:,}: give fewer")
    values, distinct = multiset.values, len(multiset.values)
    runs = np.repeat(np.arange(distinct), multiset.counts)
    np.random.default_rng(random.bits(128)).shuffle(runs)
    half = multiset.size // 2
    pairs, copies = np.unique(runs[:half] * distinct + runs[half : 2 * half], return_counts=True)
    lengths: Counter[int] = Counter()
    for pair, count in zip(pairs.tolist(), copies.tolist(), strict=True):
        lengths[bits - (values[pair // distinct] ^ values[pair % distinct]).bit_length()] += count
    return Multiset(sorted(lengths.items()))


def tree_log(multiset: Multiset, domain_size: int, step: StepParameters, random: Randomness) -> int | None:
    if domain_size <= BASE_SIZE:
        return by_depth(multiset, domain_size, step.epsilon / 2, random)
    bits = _bits(domain_size)
    middle = multiset.window(step.trim, multiset.size - step.trim)
    level = tree_log(exit_levels(middle, bits, step, random), bits + 1, step, random)
    if level is None or (least := _common_prefix(middle, bits - level, step, random)) is None:
        return None
    width = 1 << bits - level
    # The least and the greatest value under each child of the node; a leaf has only itself.
    offsets = (0, max(width // 2 - 1, 0), width // 2, width - 1)
    ends = sorted({min(least + offset, domain_size - 1) for offset in offsets})
    return ends[pick([multiset.depth(end) for end in ends], step.epsilon / 2, random)]


def exit_levels(middle: Multiset, bits: int, step: StepParameters, random: Randomness) -> Multiset:
    """Walk down the tree of prefixes, favouring heavy children, and give the levels where records leave.

    All but the `trim` records that stay longest are given. Those that reach a leaf leave at level `bits`.
    """
    values, ranks = middle.values, middle.ranks
    first, last = 0, len(values)
    exits = []
    while ranks[last] - ranks[first] > step.trim:
        # The walk never enters an empty child, so it goes straight to where its records part.
        free_bits = (values[first] ^ values[last - 1]).bit_length()
        if not free_bits:
            exits.append((bits, ranks[last] - ranks[first]))
            break
        cut = bisect_left(values, values[last - 1] >> free_bits - 1 << free_bits - 1, first, last)
        weights = ranks[cut] - ranks[first], ranks[last] - ranks[cut]
        went_right = pick(weights, step.epsilon, random)
        exits.append((bits - free_bits, weights[1 - went_right]))
        first, last = (cut, last) if went_right else (first, cut)
    return Multiset(exits).window(0, middle.size - step.trim)
