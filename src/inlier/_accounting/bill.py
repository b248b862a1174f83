"""The one charge for a release or a publication."""

from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple, Self

from inlier._accounting.events import Spend
from inlier._accounting.zcdp import PrivacyFilter, rounded_up
from inlier._parameters import Neighbors, Privacy, fraction_text

Accounting = Literal["basic", "zcdp"]

_DIGITS = 12  # keeps a ledger's sums short


class Bill(NamedTuple):
    """A basic budget is charged the stated `epsilon` and `delta`, and a zCDP budget the last three."""

    epsilon: Fraction
    delta: Fraction
    neighbors: Neighbors
    accounting: Accounting  # the argument by which the stated guarantee holds
    pure_epsilon: Fraction
    rho: Fraction
    selection_delta: Fraction

    @classmethod
    def stated(cls, privacy: Privacy) -> Self:
        """For a mechanism of which nothing is known but its guarantee."""
        return cls.basic(privacy, Spend(privacy.epsilon, privacy.epsilon**2 / 2, privacy.delta))

    @classmethod
    @lru_cache(maxsize=64)
    def basic(cls, asked: Privacy, spend: Spend) -> Self:
        if spend.epsilon > asked.epsilon or spend.delta > asked.delta:
            raise _overspent(asked, spend)
        delta = min(rounded_up(spend.delta, _DIGITS), asked.delta)
        return cls(*asked, "basic", asked.epsilon, rounded_up(spend.rho, _DIGITS), delta)

    @classmethod
    def zcdp(cls, asked: Privacy, spend: Spend) -> Self:
        limit = PrivacyFilter.within(asked.epsilon, asked.delta)
        if not limit.admits(spend):
            raise _overspent(asked, spend)
        epsilon, rho, delta = (rounded_up(part, _DIGITS) for part in spend)
        return cls(*asked, "zcdp", epsilon, rho, min(delta, limit.selection_delta))

    @property
    def spend(self) -> Spend:
        return Spend(self.pure_epsilon, self.rho, self.selection_delta)


def _overspent(asked: Privacy, spend: Spend) -> RuntimeError:
    epsilon, rho, delta = (fraction_text(rounded_up(part, 6)) for part in spend)
    return RuntimeError(
        f"the mechanisms would spend epsilon {epsilon}, rho {rho} and delta {delta}, which is more than "
        f"epsilon {fraction_text(asked.epsilon)} and delta {fraction_text(asked.delta)} allow: "
        "nothing was charged or released"
    )
