"""Values proposed as the ends of intervals, for another mechanism to certify.

See docs/proofs/releases.md, section 4. Coverage rests on `coverage.py` alone, whatever is proposed here.
"""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from itertools import pairwise

from inlier._accounting.events import Approximate, Composed, Dearest, Event
from inlier._domains.ruler import Ruler
from inlier._domains.scalars import EXACT
from inlier._domains.space import Space
from inlier._domains.value_type import Code
from inlier._mechanisms.methods import RecordsBetween, draw_in_gap
from inlier._mechanisms.quantile import Aim
from inlier._mechanisms.status import WHOLE_TIE, Cut
from inlier._parameters import Privacy
from inlier._questions import Asking, Rank, together
from inlier._random import Randomness

_DROPPED_BYTES = 1, 2, 4, 16


class EndProposer:
    """Draws a value about `distance` records to each side of each estimate, within `privacy` in all."""

    def __init__(self, space: Space, privacy: Privacy, distance: int) -> None:
        def aim(rate: Fraction, end: int) -> Aim:
            return Aim(rate, Fraction(end), margin=Fraction(distance))

        # A record lies in one gap. An outer gap has one draw, and an inner gap two.
        epsilon, self._delta, self._space = privacy.epsilon, privacy.delta / 2, space
        self._first, self._last = [aim(epsilon / 2, 1)], [aim(epsilon / 2, 0)]
        self._inner = [aim(epsilon / 4, 0), aim(epsilon / 4, 1)]

    @property
    def event(self) -> Event:
        def draw(aim: Aim) -> Event:
            return Approximate(aim.event.epsilon, self._delta) if self._delta else aim.event

        return Dearest([Composed(list(map(draw, aims))) for aims in (self._first, self._inner, self._last)])

    def propose(self, count: int, estimates: Sequence[Code], random: Randomness) -> Asking[list[Cut]]:
        """Sorted cuts to certify, around estimates that are public, sorted and distinct."""
        ranks = yield [Rank(code) for code in estimates]
        edges = zip([None, *estimates, None], [(0, 0), *ranks, (count, count)], strict=True)
        gaps = [RecordsBetween(after, before, a[1], b[0]) for (after, a), (before, b) in pairwise(edges)]
        aims = [self._first, *[self._inner] * (len(estimates) - 1), self._last]
        drawn = yield from together(
            [
                draw_in_gap(self._space, count, gap, aim, self._delta, random)
                for gap, its_aims in zip(gaps, aims, strict=True)
                for aim in its_aims
            ]
        )
        lows, highs = drawn[::2], drawn[1::2]
        # An end that fails its certificate falls back on the next cut out, so each gets a spare.
        spares = _shorter_prefixes if isinstance(estimates[0], bytes) else _one_width_further
        for spare_lows, spare_highs in [spares(self._space, *ends) for ends in zip(lows, highs, strict=True)]:
            lows += spare_lows
            highs += spare_highs
        # An end's own tie lies inside the interval that it closes, and an estimate may be either end.
        cuts = {Cut(code, 0) for code in (*estimates, *lows)}
        return sorted(cuts | {Cut(code, WHOLE_TIE) for code in (*estimates, *highs)})


def _one_width_further(space: Space, low: Code, high: Code) -> tuple[list[Code], list[Code]]:
    """Width is measured by the prior, which every kind has."""
    domain = space.domain
    start, end = domain.span(low)[0], domain.span(high)[1] - 1
    before, after = 2 * start - end, 2 * end - start
    return [domain.decode(before)] if before >= 0 else [], [
        domain.decode(after)
    ] if after < domain.size else []


def _shorter_prefixes(space: Space, low: bytes, high: bytes) -> tuple[list[Code], list[Code]]:
    """Past a long shared prefix a draw can seldom leave the estimate, so step out along that prefix."""
    shared = next(
        (at for at, pair in enumerate(zip(low, high, strict=False)) if pair[0] != pair[1]), len(low)
    )
    stems = [low[: shared - dropped] for dropped in _DROPPED_BYTES if dropped < shared]
    lower, upper = space.lower or b"", space.upper
    afters = [stem + b"\xff" for stem in stems]
    return [max(stem, lower) for stem in stems], [
        after if upper is None else min(after, upper) for after in afters
    ]


def rounded_outward(end: Code, estimate: Code, ruler: Ruler) -> Code:
    """Drop the digits of an end that are below a hundredth of its distance from the estimate."""
    if end == estimate or ruler.finite(end) != end or ruler.finite(estimate) != estimate:
        return end
    number = ruler.number(end)
    exponent = EXACT.subtract(number, ruler.number(estimate)).adjusted() - 2
    rounding, outermost = (ROUND_FLOOR, min) if end < estimate else (ROUND_CEILING, max)
    steps = number.scaleb(-exponent, EXACT).to_integral_value(rounding, EXACT)
    return outermost(end, ruler.code(steps.scaleb(exponent, EXACT)))
