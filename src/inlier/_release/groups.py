"""One mechanism on each group by itself (docs/proofs/releases.md, section 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from inlier._accounting.events import Event, PerGroup
from inlier._mechanisms.each import on_each
from inlier._questions import Asking, Snapshot
from inlier._random import Randomness
from inlier._release.statistic import Setting
from inlier._result.document import Row

_MOST_MARGIN_COLUMNS = 8  # each one doubles the totals that a group belongs to


class GroupMechanism(Protocol):
    @property
    def event(self) -> Event:
        """What `rows` spends, for adding or removing one copy of a record of the group."""

    def rows(self, counts: tuple[int, ...], random: Randomness) -> Asking[list[Row]]:
        """Given a group's true counts, one for each label, its private rows. All counts are in copies."""


def check_margins(setting: Setting) -> None:
    if not setting.plan.by:
        raise ValueError("margins are totals over groups: give by (--by), or leave margins out")
    if len(setting.plan.by) > _MOST_MARGIN_COLUMNS:
        raise ValueError(f"margins take at most {_MOST_MARGIN_COLUMNS} grouping columns: give fewer in by")


@dataclass(frozen=True)
class EachGroup:
    each: GroupMechanism

    def event(self, copies: int, groups: int) -> Event:
        return PerGroup(self.each.event, copies, groups)

    def run(self, snapshot: Snapshot, groups: Sequence[int], _: object, random: Randomness) -> list[Row]:
        every = snapshot.groups
        found = on_each(snapshot, groups, lambda index: self.each.rows(every[index].counts, random))
        return [
            {"group": every[index].key, **row}
            for index, rows in zip(groups, found, strict=True)
            for row in rows
        ]
