"""How a statistic plugs into a release."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol, Self

from inlier import _progress
from inlier._accounting.events import Composed, Event, covers
from inlier._domains.space import Space
from inlier._mechanisms.cells.routes import Counted
from inlier._mechanisms.partitions import PartitionSelection
from inlier._parameters import Privacy
from inlier._query.plan import ContributionBound, RecordPlan
from inlier._query.source import Selection
from inlier._questions import Snapshot
from inlier._random import Randomness
from inlier._result.document import OK, TOO_LITTLE_DATA, Row


@dataclass(frozen=True)
class Setting:
    """The public facts that a statistic is calibrated to."""

    space: Space
    plan: RecordPlan
    names_are_public: bool  # declared, released earlier, or there is no grouping
    asked: Privacy  # as the user gave it: it picks methods and advice, and is no allowance
    hinted: bool  # whether the user gave both ends of the space
    selection: Selection  # as it was bound


class TableMechanism(Protocol):
    """The rows of a release, for groups that are public or already chosen."""

    def event(self, copies: int, groups: int) -> Event:
        """What `run` spends on a unit with up to `copies` in any group, and `groups` times that in all."""

    def run(
        self, snapshot: Snapshot, groups: Sequence[int], units: Counted | None, random: Randomness, /
    ) -> list[Row]:
        """`units` are the counts that chose the groups. A row's "group" is a key, with None for a total."""


@dataclass(frozen=True)
class Mechanism:
    """Any partition selection, then a statistic of the groups (docs/proofs/releases.md, section 6)."""

    names: PartitionSelection | None  # None if the groups are public, and cost nothing
    table: TableMechanism
    bound: ContributionBound

    @classmethod
    def within(
        cls,
        allowance: Privacy,
        setting: Setting,
        calibrate: Callable[[Privacy], TableMechanism],
        *,
        names_share: Fraction,
        takes_delta: bool = False,
    ) -> Self:
        """`calibrate` is given what is left for one copy of a record, with a delta only if it takes one."""
        (epsilon, delta, _), bound, names = allowance, setting.plan.bound, None
        if not setting.names_are_public:
            if not delta:
                raise ValueError(
                    "epsilon is too large to name groups under replace: lower it, or declare keys"
                )
            delta = delta / 2 if takes_delta else delta
            names = PartitionSelection.within(epsilon * names_share, delta, bound.groups)
            epsilon -= names.epsilon
        return cls(names, calibrate(Privacy(epsilon, delta * takes_delta).for_group(bound.in_all)), bound)

    @property
    def event(self) -> Event:
        """What `run` spends, for adding or removing one privacy unit."""
        unit = self.bound.in_group, self.bound.groups
        if not covers(event := self.table.event(*unit), *unit):
            raise RuntimeError("a mechanism allows for less than a unit may contribute: nothing was released")
        return event if self.names is None else Composed([self.names.event, event])

    @property
    def group_threshold(self) -> int | None:
        return None if self.names is None else self.names.threshold

    def run(self, snapshot: Snapshot, random: Randomness) -> list[Row]:
        if self.names is None:
            return self.table.run(snapshot, list(range(len(snapshot.groups))), None, random)
        _progress.report("Choosing groups")
        chosen = self.names.chosen([group.units for group in snapshot.groups], random)
        return self.table.run(snapshot, list(chosen), Counted(list(chosen.values()), self.names.rate), random)


class Statistic(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def fields(self) -> dict[str, Any]:
        """The user's own parameters, for the top of the release."""

    def calibrate(self, setting: Setting, allowance: Privacy) -> Mechanism:
        """Runs before the charge, perhaps several times, and refuses a column that it cannot serve."""


def ok(count: int, **fields: Any) -> Row:
    return {**fields, "count": count, "status": OK}


def too_little_data(count: int, advice: str, **fields: Any) -> Row:
    return {**fields, "count": count, "status": TOO_LITTLE_DATA, "advice": advice}
