"""One table of results: a statistic on a bound plan, from its calibration to its release."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, Self

from inlier import _progress
from inlier._accounting import events
from inlier._accounting.allocation import allocate
from inlier._accounting.events import Composed, Event, Pure
from inlier._domains.space import space_for
from inlier._parameters import Privacy
from inlier._query.binder import Binding
from inlier._query.contributions import as_zeros_and_ones, is_truth
from inlier._query.plan import RecordPlan
from inlier._query.source import Connection, Selection, unnamed_groups
from inlier._random import Randomness
from inlier._release.contribution import Choice, choices_for, scaled
from inlier._release.ordering import in_order
from inlier._release.record_counts import in_records, recounted
from inlier._release.statistic import Mechanism, Setting, Statistic
from inlier._result.document import Document, Row

_COUNTS_SHARE = Fraction(1, 10)  # of epsilon, for the unweighted counts beside weighted estimates


class Request(NamedTuple):
    """What a user asked for, checked but not yet matched to a table."""

    statistic: Statistic
    selection: Selection
    lower: Any = None
    upper: Any = None
    share: Fraction = Fraction(1)  # of the cost, beside the other requests of one charge

    @property
    def opens_once(self) -> bool:
        """Whether its records are read in one go: no bound is chosen first, and no count is taken after."""
        selection = self.selection
        return selection.weight is None and "auto" not in (selection.rows_per_unit, selection.groups_per_unit)


@dataclass(frozen=True)
class Job:
    request: Request
    binding: Binding
    setting: Setting

    @classmethod
    def of(cls, request: Request, binding: Binding, asked: Privacy) -> Self:
        if binding.plan.by and binding.plan.keys is None and not asked.delta:
            raise unnamed_groups(binding.selection)
        if request.statistic.name == "mean" and is_truth(binding.plan.value_type):
            # The share that are true, whose hints go without saying.
            binding = binding._replace(plan=as_zeros_and_ones(binding.plan))
            lower, upper = request.lower, request.upper
            request = request._replace(
                lower=0 if lower is None else lower, upper=1 if upper is None else upper
            )
        space = space_for(binding.plan.value_type, request.lower, request.upper)
        plan = scaled(replace(binding.plan, lower=space.lower, upper=space.upper), request.statistic)
        hinted = request.lower is not None and request.upper is not None
        names_are_public = not plan.by or plan.keys is not None
        return cls(request, binding, Setting(space, plan, names_are_public, asked, hinted, binding.selection))

    def calibrate(self, allowance: Privacy) -> "CalibratedJob":
        statistic, plan = self.request.statistic, self.setting.plan
        choices = choices_for(self.binding.selection, plan, statistic, allowance.epsilon)
        for_counts = allowance.epsilon * _COUNTS_SHARE * (plan.weight is not None)
        rest = Privacy(
            allowance.epsilon - sum(each.epsilon for each in choices) - for_counts, allowance.delta
        )
        # A mechanism depends on the bounds on rows and groups, but not on the maximum weight.
        reserved = rest if any(each.option != "max_weight" for each in choices) else None
        return CalibratedJob(self, statistic.calibrate(self.setting, rest), choices, for_counts, reserved)


@dataclass(frozen=True)
class CalibratedJob:
    """Chooses what is open of the bound, runs the mechanism, and counts records (docs/proofs/capping.md)."""

    job: Job
    mechanism: Mechanism
    choices: tuple[Choice, ...] = ()
    for_counts: Fraction = Fraction(0)
    reserved: Privacy | None = None  # if set, `mechanism` stands in for one that is calibrated to the choices

    @property
    def event(self) -> Event:
        estimates = self.mechanism.event if self.reserved is None else events.Approximate(*self.reserved[:2])
        return Composed([*(choice.event for choice in self.choices), estimates, Pure(self.for_counts)])

    def run(self, connection: Connection, random: Randomness) -> Document:
        """The fields of the release that depend on the data."""
        _progress.report("Reading")
        plan, mechanism = self._settled(connection, random)
        with connection.open(plan, random.secret()) as snapshot:
            rows = mechanism.run(snapshot, random)
        if plan.weight is None:
            rows = in_records(rows, plan.bound.scale)
        else:
            rows = recounted(rows, plan, self.for_counts, connection, random)
        bound = {"rows_per_unit": plan.bound.rows, "groups_per_unit": plan.bound.groups}
        chosen = {each.option: bound.get(each.option, plan.bound.weight) for each in self.choices}
        settled = {"chosen": chosen, "group_threshold": mechanism.group_threshold} if chosen else {}
        return settled | self._results(rows)

    def _settled(self, connection: Connection, random: Randomness) -> tuple[RecordPlan, Mechanism]:
        setting, statistic = self.job.setting, self.job.request.statistic
        plan = setting.plan
        for choice in self.choices:
            plan = choice.made(plan, connection, random)
        if self.reserved is None:
            return plan, self.mechanism
        # This raises unless the mechanism's own events are within what was reserved.
        calibrate = partial(statistic.calibrate, replace(setting, plan=plan))
        (mechanism,), _ = allocate(self.reserved, None, [(1, calibrate)])
        return plan, mechanism

    def _results(self, rows: list[Row]) -> Document:
        selection = self.job.binding.selection
        by = selection.by
        orders = {name: tuple(labels.values()) for name, labels in self.job.binding.labels.items()}
        orders |= selection.key_lists
        rows = in_order(rows, {place: orders[name] for place, name in enumerate(by) if name in orders})
        results = [row | {"group": dict(zip(by, row["group"], strict=True))} for row in rows]
        for row in results:
            if "count_noise" in row:
                row["count_noise"] = float(f"{row['count_noise']:.3g}")
        if results or self.job.setting.names_are_public:
            return {"results": results}
        advice = (
            "No group was large enough to be named. Declare the groups with keys, "
            "or try broader groups or a larger epsilon."
        )
        return {"advice": advice, "results": []}
