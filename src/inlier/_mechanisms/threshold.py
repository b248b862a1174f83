"""One threshold and its direction, scored by the rows that they label correctly.

See docs/proofs/threshold.md.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from inlier._domains.domain import Domain, Restricted
from inlier._domains.space import Space
from inlier._domains.strings import StringDomain
from inlier._domains.value_type import Code
from inlier._mechanisms import exponential
from inlier._mechanisms.exponential import Block
from inlier._mechanisms.shorten import cut_short
from inlier._parameters import Privacy
from inlier._questions import Asking, Rank, Result, Window, together
from inlier._random import Randomness

LONGEST_THRESHOLD = 1024  # bytes, for text and bytes
_READ_AT_ONCE = 256
_MOST_PIVOTS = 128  # from each series, in one round

Direction = Literal["above", "below"]
Counts = tuple[int, int]  # of each series


class Threshold(NamedTuple):
    """The second series is predicted at or above the code, or else strictly below it."""

    code: Code
    direction: Direction


class _Jump(NamedTuple):
    """A value that some record has, with the records less than it and those at most it."""

    code: Code
    below: Counts
    through: Counts


class _Segment(NamedTuple):
    """Positions start .. end - 1, each of which has from `low` to `high` records strictly before it.

    Among those records, the first series leads the second by `least` to `most`.
    """

    start: int
    end: int
    low: Counts
    high: Counts
    least: int
    most: int
    codes: tuple[list[Code], list[Code]] | None = None  # the records from `low` to `high`, once read


class Feature(NamedTuple):
    """A column whose negative records are the series `first`, and whose positive ones are the next."""

    domain: Domain
    counts: Counts
    first: int = 0
    longest: int | None = None  # bytes that a threshold may have; None unless the codes are strings

    def seen(self, mechanism: Asking[Result]) -> Asking[Result]:
        # A threshold of this length compares with a record as it does with the record's first bytes.
        if self.longest is None:
            return mechanism
        return cut_short(mechanism, self.longest, dict(enumerate(self.counts, self.first)))


def private_stump(
    spaces: Sequence[Space], counts: Sequence[int], privacy: Privacy, random: Randomness
) -> Asking[tuple[int, Threshold]]:
    """One column's index and a threshold in it. A row adds at most one record to each column.

    `privacy` is for adding or removing one row. Its delta is not needed.
    """
    features = [_feature(space, counts, 2 * index) for index, space in enumerate(spaces)]
    index, found = yield from draw(features, privacy.epsilon, random)
    # A long hint was cut, which may leave the code just below it.
    lower = spaces[index].lower
    return index, found if lower is None else found._replace(code=max(found.code, lower))


def _feature(space: Space, counts: Sequence[int], first: int) -> Feature:
    sizes = counts[first], counts[first + 1]
    if space.value_type.kind not in ("text", "bytes"):
        return Feature(space.domain, sizes, first)
    lower, upper = (None if end is None else end[:LONGEST_THRESHOLD] for end in (space.lower, space.upper))
    domain = Restricted(StringDomain(space.value_type.kind == "text", LONGEST_THRESHOLD), lower, upper)
    return Feature(domain, sizes, first, LONGEST_THRESHOLD)


def draw(features: Sequence[Feature], epsilon: Fraction, random: Randomness) -> Asking[tuple[int, Threshold]]:
    """An epsilon-DP draw from copies of the domains, one for each feature and direction, all of one size."""
    size = math.lcm(*(feature.domain.size for feature in features))
    scales = [size // feature.domain.size for feature in features]

    def block(segment: _Segment, copy: int) -> Block:
        index, is_below = divmod(copy, 2)
        negatives, positives = features[index].counts
        correct = negatives - segment.least if is_below else positives + segment.most
        start, end = (copy * size + edge * scales[index] for edge in (segment.start, segment.end))
        return Block(start, end, epsilon.numerator * correct, segment.least == segment.most, (segment, copy))

    def split(loose: Block) -> Asking[list[Block]]:
        segment, copy = loose.detail
        feature = features[copy // 2]
        return [block(part, copy) for part in (yield from feature.seen(_refine(feature, segment)))]

    surveys = yield from together([feature.seen(_survey(feature, float(epsilon))) for feature in features])
    blocks = [block(segment, copy) for copy in range(2 * len(features)) for segment in surveys[copy // 2]]
    position, _ = yield from exponential.sample(blocks, epsilon.denominator, random, split)
    copy, position = divmod(position, size)
    index, is_below = divmod(copy, 2)
    code = _first_code_from(features[index].domain, position // scales[index])
    return index, Threshold(code, "below" if is_below else "above")


def _survey(feature: Feature, rate: float) -> Asking[list[_Segment]]:
    """Refine, in a few rounds, every segment that might hold much weight. This only saves time."""
    counts = feature.counts
    segments = [_unread(0, feature.domain.size, (0, 0), counts)]
    while True:
        masses = [math.log(segment.end - segment.start) for segment in segments]
        # The logarithm of a weight that some segment surely has, less a margin for their number.
        floor = max(
            mass + rate * max(counts[1] + segment.least, counts[0] - segment.most)
            for mass, segment in zip(masses, segments, strict=True)
        ) - math.log(8 * len(segments))
        loose = [
            index
            for index, (mass, segment) in enumerate(zip(masses, segments, strict=True))
            if segment.codes is None
            and rate * (segment.most - segment.least) > 1
            and mass + rate * max(counts[1] + segment.most, counts[0] - segment.least) >= floor
        ]
        if not loose:
            return segments
        refined = yield from together([_refine(feature, segments[index]) for index in loose])
        parts = dict(zip(loose, refined, strict=True))
        segments = [part for index, segment in enumerate(segments) for part in parts.get(index, [segment])]


def _unread(start: int, end: int, low: Counts, high: Counts) -> _Segment:
    return _Segment(start, end, low, high, low[0] - high[1], high[0] - low[1])


def _refine(feature: Feature, segment: _Segment) -> Asking[list[_Segment]]:
    """A partition of this segment. A large one is divided, a small one read, and a read one flattened."""
    if segment.codes is not None:
        return _divided(feature.domain, segment, _jumps(segment.low, segment.codes))
    series = [(feature.first + label, segment.low[label], segment.high[label]) for label in (0, 1)]
    if sum(segment.high) - sum(segment.low) > _READ_AT_ONCE:
        return _divided(feature.domain, segment, (yield from _pivots(series)))
    asked = [Window(start, stop, label) for label, start, stop in series if start < stop]
    windows = {window.label: answer.codes for window, answer in zip(asked, (yield [*asked]), strict=True)}
    codes = windows.get(feature.first, []), windows.get(feature.first + 1, [])
    leads = [
        first - second for first, second in (segment.low, *(s.through for s in _jumps(segment.low, codes)))
    ]
    return [segment._replace(least=min(leads), most=max(leads), codes=codes)]


def _pivots(series: list[tuple[int, int, int]]) -> Asking[list[_Jump]]:
    """Jumps at evenly spaced ranks of each series."""
    ranks = []
    for label, start, stop in series:
        number = min(-(2 * (start - stop) // _READ_AT_ONCE), _MOST_PIVOTS)
        ranks += [(start + (stop - start) * (2 * k + 1) // (2 * number), label) for k in range(number)]
    windows = yield [Window(rank, rank + 1, label) for rank, label in ranks]
    codes = sorted({window.codes[0] for window in windows})
    answers = yield [Rank(code, label) for code in codes for label, _, _ in series]
    return [
        _Jump(code, (first[0], second[0]), (first[1], second[1]))
        for code, first, second in zip(codes, answers[::2], answers[1::2], strict=True)
    ]


def _jumps(low: Counts, codes: tuple[list[Code], list[Code]]) -> list[_Jump]:
    first, second = codes
    return [
        _Jump(
            code,
            (low[0] + bisect_left(first, code), low[1] + bisect_left(second, code)),
            (low[0] + bisect_right(first, code), low[1] + bisect_right(second, code)),
        )
        for code in sorted({*first, *second})
    ]


def _divided(domain: Domain, segment: _Segment, jumps: list[_Jump]) -> list[_Segment]:
    """A value's records come to lie before a position where the value's span ends."""
    parts, start, low = [], segment.start, segment.low
    for jump in jumps:
        end = domain.span(jump.code)[1]
        parts.append(_unread(start, end, low, jump.below))
        start, low = end, jump.through
    if start < segment.end:
        parts.append(_unread(start, segment.end, low, segment.high))
    return parts


def _first_code_from(domain: Domain, position: int) -> Code:
    """The least code that is not before the position. Between two spans, `decode` may give either."""
    code = domain.decode(position)
    if position < domain.span(code)[1]:
        return code
    low, high = position, domain.size - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if domain.decode(middle) > code else (middle + 1, high)
    return domain.decode(low)
