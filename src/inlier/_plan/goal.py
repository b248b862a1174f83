"""What a planned release must achieve."""

from fractions import Fraction
from typing import NamedTuple

from inlier._plan.subject import Subject


class AccuracyGoal(NamedTuple):
    """Except with probability `failure`, every answer is within the data, or within `rank_error` if given."""

    subject: Subject
    q: tuple[Fraction, ...] | None  # sorted and distinct; None is an interior point
    failure: Fraction
    rank_error: Fraction | None  # a share of the records

    @property
    def levels(self) -> tuple[Fraction, ...]:
        return self.q or (Fraction(1, 2),)

    @property
    def has_extreme(self) -> bool:
        """Whether the minimum or the maximum is asked for."""
        return self.levels[0] == 0 or self.levels[-1] == 1

    def tolerance(self, level: Fraction, records: int) -> Fraction:
        """Any rank error below this will do. An answer outside the data has at least min(q, 1 - q) * n."""
        return (min(level, 1 - level) if self.rank_error is None else self.rank_error) * records
