"""Divide one guarantee among mechanisms, by zCDP where that wins (docs/proofs/accounting.md, section 4)."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Protocol, TypeVar

from inlier._accounting.bill import Bill
from inlier._accounting.budget import Budget
from inlier._accounting.events import Composed, Event, Spend, spent_under
from inlier._accounting.zcdp import PrivacyFilter, root_below
from inlier._parameters import Privacy

# zCDP takes half of delta, which raises the threshold for naming groups by about this much.
_LEAST_GAIN = Fraction(21, 20)
_ATTEMPTS = 3


class Calibrated(Protocol):
    @property
    def event(self) -> Event:
        """What running it spends, for adding or removing one privacy unit."""


AnyCalibrated = TypeVar("AnyCalibrated", bound=Calibrated)
# A share of epsilon and delta, relative to the others, and how to calibrate to an add/remove allowance.
Portion = tuple[Fraction | int, Callable[[Privacy], AnyCalibrated]]


def allocate(
    asked: Privacy, budget: Budget | None, parts: Sequence[Portion[AnyCalibrated]]
) -> tuple[list[AnyCalibrated], Bill]:
    """One mechanism for each part, and a bill that covers running them all. Nothing is charged.

    Calibrating must depend on public parameters alone.
    """
    mechanisms, spend = _calibrated(asked, parts)
    bill = Bill.basic(asked, spend)
    if asked.delta and spend.rho:
        larger = _by_zcdp(asked, parts, spend.rho)
        # The larger allowance costs a zCDP budget more, and it may have room only for the smaller.
        if larger is not None and (budget is None or budget._account().has_room(larger[1])):
            return larger
    return mechanisms, bill


def _by_zcdp(
    asked: Privacy, parts: Sequence[Portion[AnyCalibrated]], rho: Fraction
) -> tuple[list[AnyCalibrated], Bill] | None:
    """Raise every part's epsilon by one factor. `rho` is what they spend at a factor of 1."""
    limit = PrivacyFilter.within(asked.epsilon, asked.delta)
    if limit.rho < rho:
        return None
    gain = Fraction(1)
    # Rho grows as the square of epsilon, so the first attempt fits unless a part changes its method.
    for _ in range(_ATTEMPTS):
        gain *= root_below(limit.rho / rho)
        if gain < _LEAST_GAIN:
            break
        allowance = Privacy(gain * asked.epsilon, limit.selection_delta, asked.neighbors)
        try:
            mechanisms, spend = _calibrated(allowance, parts)
        except ValueError:
            break
        if limit.admits(spend):
            return mechanisms, Bill.zcdp(asked, spend)
        rho = max(spend.rho, limit.rho)
    return None


def _calibrated(
    allowance: Privacy, parts: Sequence[Portion[AnyCalibrated]]
) -> tuple[list[AnyCalibrated], Spend]:
    whole, shares = allowance.add_remove(), sum(share for share, _ in parts)
    mechanisms = [
        calibrate(
            whole
            if share == shares
            else Privacy(whole.epsilon * share / shares, whole.delta * share / shares)
        )
        for share, calibrate in parts
    ]
    return mechanisms, spent_under(
        allowance.neighbors, Composed([mechanism.event for mechanism in mechanisms])
    )
