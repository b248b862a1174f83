"""The one order of work: cost the mechanisms, check that they fit, charge, and only then draw noise."""

from collections.abc import Sequence
from typing import Generic

from inlier._accounting import Budget
from inlier._accounting.account import Receipt
from inlier._accounting.allocation import AnyCalibrated, Portion, allocate
from inlier._parameters import Privacy
from inlier._random import Randomness, system_randomness


class Spending(Generic[AnyCalibrated]):
    """Mechanisms whose events fit `privacy`, and the one charge for them all. Nothing else charges."""

    def __init__(
        self,
        parts: Sequence[Portion[AnyCalibrated]],
        privacy: Privacy,
        budget: Budget | None,
        unit: str | None = None,
    ) -> None:
        self._budget, self._unit = checked_budget(budget), unit
        self.mechanisms, self.bill = allocate(privacy, budget, parts)
        self.receipt: Receipt | None = None

    def check(self) -> None:
        """Raise whatever `pay` would refuse with, and note the receipt that it would give."""
        if self._budget is not None:
            self.receipt = self._budget._check(self.bill, unit=self._unit)

    def pay(self, purpose: str, fingerprint: str | None = None, *, again: bool = False) -> Randomness:
        """Charge the whole cost, or none of it. The mechanisms' noise is to be had in no other way."""
        if self._budget is not None:
            self.receipt = self._budget._pay(
                self.bill, unit=self._unit, purpose=purpose, fingerprint=fingerprint, again=again
            )
        return system_randomness()


def checked_budget(budget: object) -> Budget | None:
    if budget is not None and not isinstance(budget, Budget):
        raise TypeError(
            f"budget must be an inlier.Budget, not {type(budget).__name__}: use Budget.open(path)"
        )
    return budget
