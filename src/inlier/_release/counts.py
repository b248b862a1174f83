"""The number of privacy units in each group, as rows of a release (docs/proofs/comparisons.md, section 1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from inlier._accounting.events import Event, PerGroup, Pure
from inlier._mechanisms import noise
from inlier._mechanisms.cells.routes import Counted
from inlier._parameters import Privacy
from inlier._questions import Snapshot
from inlier._random import Randomness
from inlier._release.groups import check_margins
from inlier._release.record_counts import published_counts
from inlier._release.statistic import Mechanism, Setting, ok
from inlier._result.document import Row


@dataclass(frozen=True)
class Count:
    margins: bool = False
    name = "count"

    @property
    def fields(self) -> dict[str, Any]:
        return {"margins": True} if self.margins else {}

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        if self.margins:
            check_margins(setting)
        rows = partial(_CountRows, margins=self.margins)
        return Mechanism.within(allowance, setting, rows, names_share=Fraction(1))


@dataclass(frozen=True)
class _CountRows:
    """The counts that chose the groups are published, and leave no need of others."""

    privacy: Privacy
    margins: bool

    def event(self, copies: int, groups: int) -> Event:
        return PerGroup(Pure(self.privacy.epsilon), copies, groups)

    def run(
        self, snapshot: Snapshot, groups: Sequence[int], units: Counted | None, random: Randomness
    ) -> list[Row]:
        chosen, rate = [snapshot.groups[index] for index in groups], self.privacy.epsilon
        units = units or Counted(noise.noisy_counts([group.units for group in chosen], rate, random), rate)
        counts = published_counts([group.key for group in chosen], units, margins=self.margins)
        return [
            ok(count, group=key, estimate=count, count_noise=count_noise)
            for key, (count, count_noise) in counts.items()
        ]
