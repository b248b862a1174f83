"""Each group's share of each band, as rows of a release."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from inlier._accounting.events import Event, Pooled
from inlier._mechanisms.methods import uses_delta
from inlier._mechanisms.shares import BandShares
from inlier._parameters import Privacy
from inlier._questions import Snapshot
from inlier._random import Randomness
from inlier._release.advice import Adviser
from inlier._release.statistic import Mechanism, Setting, ok, too_little_data
from inlier._result.document import Row

_NAMES_SHARE = Fraction(1, 4)
_MOST_BANDS = 100


@dataclass(frozen=True)
class Shares:
    bands: int
    name = "shares"

    def __post_init__(self) -> None:
        if not 2 <= self.bands <= _MOST_BANDS:
            raise ValueError(f"bands must be from 2 to {_MOST_BANDS}, not {self.bands}: quartiles are 4")

    @property
    def fields(self) -> dict[str, Any]:
        return {"bands": self.bands}

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        if not setting.plan.by:
            raise ValueError("shares compares groups: give by (--by)")
        takes_delta = uses_delta(setting.space.value_type)

        def rows(privacy: Privacy) -> _SharesRows:
            return _SharesRows(BandShares(setting.space, self.bands, privacy), Adviser(setting, takes_delta))

        return Mechanism.within(allowance, setting, rows, names_share=_NAMES_SHARE, takes_delta=takes_delta)


@dataclass(frozen=True)
class _SharesRows:
    shares: BandShares
    advise: Adviser

    def event(self, copies: int, groups: int) -> Event:
        return Pooled(self.shares.event, copies * groups)

    def run(self, snapshot: Snapshot, groups: Sequence[int], _: object, random: Randomness) -> list[Row]:
        if not groups:
            return []
        counts, count_noise, bands = self.shares.run(snapshot, groups, random)
        advice = self.advise(sum(counts), self.shares.records_needed(len(groups)))
        rows = []
        for place, (index, count) in enumerate(zip(groups, counts, strict=True)):
            for band, shares in enumerate(bands, 1):
                fields = {"group": snapshot.groups[index].key, "band": band}
                rows.append(
                    too_little_data(count, advice, **fields, estimate=None, count_noise=count_noise)
                    if shares is None
                    else ok(count, **fields, estimate=shares[place], count_noise=count_noise)
                )
        return rows
