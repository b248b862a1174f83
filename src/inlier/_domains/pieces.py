"""The three pieces that the priors for numbers and times are made of. All masses are integers."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import mul

# Every span has at least this many positions, which leaves room to split a tie inside it.
ROOM = 1 << 32


class Grids:
    """A prior on mixed-radix digit strings that likes trailing zeros.

    weights[k] is spread evenly over the strings that are zero after digit k. The first digit
    starts at `least`.
    """

    def __init__(self, radices: Sequence[int], weights: Sequence[int], least: int = 0) -> None:
        completions = list(accumulate(reversed(radices[1:]), mul, initial=1))[::-1]
        finer = list(accumulate(reversed(weights)))[::-1]
        # A prefix's positions are its own, then those of each of its children.
        self._own = list(map(mul, weights, completions))
        self._subtree = list(map(mul, finer, completions))
        self._skipped = least * self._subtree[0]
        self._own_above = list(accumulate(self._own, initial=-self._skipped))
        self.size = (radices[0] - least) * self._subtree[0]
        self.shortest_span = weights[-1]

    def span(self, digits: Sequence[int]) -> tuple[int, int]:
        """`digits` has no trailing zeros, beyond a first digit."""
        offset: int = sum(map(mul, digits, self._subtree))
        return offset + self._own_above[len(digits) - 1], offset + self._own_above[-1]

    def decode(self, position: int) -> list[int]:
        """The leading digits; those left out are zero."""
        digits = []
        position += self._skipped
        for own, subtree in zip(self._own, self._subtree, strict=True):
            digit, position = divmod(position, subtree)
            digits.append(digit)
            if position < own:
                break
            position -= own
        return digits


class Bands:
    """Bands in a row (decades, years), each with a weight and its own `Grids`.

    `unit` is a multiple of the size of every band's grids.
    """

    def __init__(self, weights: Sequence[int], grids_of: Callable[[int], Grids], unit: int) -> None:
        self._starts = list(accumulate(weights, initial=0))
        self._unit = unit * ROOM
        self.size = self._starts[-1] * self._unit

        @lru_cache(maxsize=128)
        def band(index: int) -> tuple[Grids, int, int]:
            grids = grids_of(index)
            return grids, self._starts[index] * self._unit, weights[index] * (self._unit // grids.size)

        self._band = band

    def span(self, band: int, digits: Sequence[int]) -> tuple[int, int]:
        grids, offset, scale = self._band(band)
        start, end = grids.span(digits)
        return offset + start * scale, offset + end * scale

    def decode(self, position: int) -> tuple[int, list[int]]:
        band = self._band_at(position)
        grids, offset, scale = self._band(band)
        return band, grids.decode((position - offset) // scale)

    def shortest_span(self, start: int, end: int) -> int:
        """Spans never lengthen away from one band, so the shortest is in the first band or the last."""
        ends = (self._band(self._band_at(position)) for position in (start, end - 1))
        return min(grids.shortest_span * scale for grids, _, scale in ends)

    def _band_at(self, position: int) -> int:
        return bisect_right(self._starts, position // self._unit) - 1


class Signed:
    """Negative magnitudes in mirror order, zero, then positive magnitudes with three times the weight.

    With `infinities`, each end has one more atom.
    """

    def __init__(self, magnitudes: Bands, *, infinities: bool = False) -> None:
        self._magnitudes = magnitudes
        self.infinity = magnitudes.size // 4096 if infinities else 0
        negatives_end = self.infinity + magnitudes.size
        self.zero = negatives_end, negatives_end + magnitudes.size // 4
        self.size = self.zero[1] + 3 * magnitudes.size + self.infinity

    def span(self, negative: bool, band: int, digits: Sequence[int]) -> tuple[int, int]:
        start, end = self._magnitudes.span(band, digits)
        if negative:
            return self.zero[0] - end, self.zero[0] - start
        return self.zero[1] + 3 * start, self.zero[1] + 3 * end

    def decode(self, position: int) -> tuple[int, int, list[int]]:
        """Sign (-1, 0 or 1), band and digits, at a position that is not an infinity's."""
        if position < self.zero[0]:
            return -1, *self._magnitudes.decode(self.zero[0] - 1 - position)
        if position < self.zero[1]:
            return 0, 0, [0]
        return 1, *self._magnitudes.decode((position - self.zero[1]) // 3)

    def shortest_span(self, start: int, end: int) -> int:
        (first, last), shortest = self.zero, end - start
        for weight, near, far in ((1, first - end, first - start), (3, start - last, end - last)):
            near, far = max(near // weight, 0), min(far // weight, self._magnitudes.size)
            if near < far:
                shortest = min(shortest, weight * self._magnitudes.shortest_span(near, far))
        return shortest


def heavy_tailed(indices: range, centre: int, width: int) -> list[int]:
    """Weights close to 1 / (1 + ((index - centre) / width)**2), none of them zero."""
    return [1 + (width * width << 30) // (width * width + (index - centre) ** 2) for index in indices]


def without_trailing_zeros(digits: list[int]) -> list[int]:
    while len(digits) > 1 and not digits[-1]:
        digits.pop()
    return digits
