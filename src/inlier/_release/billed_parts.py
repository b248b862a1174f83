"""The parts that one charge pays for: tables, and names that they share (docs/proofs/publications.md)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from inlier._errors import refusals_at
from inlier._parameters import Privacy
from inlier._query.binder import Binding
from inlier._query.contributions import INTEGER, with_value
from inlier._query.source import Connection
from inlier._query.terms import Constant
from inlier._random import Randomness
from inlier._release.counts import Count
from inlier._release.job import CalibratedJob, Job, Request
from inlier._result.document import Document


class BilledPart(NamedTuple):
    job: Job
    serves: tuple[int, ...]  # the requests, by their places in the list
    only_names: bool = False
    names_from: int | None = None  # the place of the earlier part that chooses this one's groups

    @property
    def share(self) -> Fraction:
        return self.job.request.share

    def calibrate(self, allowance: Privacy) -> CalibratedJob:
        with refusals_at(self.job.request.selection.place):
            return self.job.calibrate(allowance)

    def run(
        self,
        calibrated: CalibratedJob,
        earlier: Sequence[Document],
        connection: Connection,
        random: Randomness,
    ) -> Document:
        if self.names_from is None:
            return calibrated.run(connection, random)
        names, setting = earlier[self.names_from], self.job.setting
        plan = replace(setting.plan, keys=tuple(tuple(row["group"].values()) for row in names["results"]))
        declared = replace(calibrated, job=replace(self.job, setting=replace(setting, plan=plan)))
        remarks = {name: names[name] for name in ("group_threshold", "advice") if name in names}
        return declared.run(connection, random) | remarks


def parts_for(requests: Sequence[Request], bindings: Sequence[Binding], asked: Privacy) -> list[BilledPart]:
    """In the order that they run: shared names, then a table for each request."""
    tables, alike = [], defaultdict(list)
    for index, (request, binding) in enumerate(zip(requests, bindings, strict=True)):
        with refusals_at(request.selection.place):
            tables.append(BilledPart(Job.of(request, binding, asked), (index,)))
        if not tables[index].job.setting.names_are_public:
            selection = binding.selection
            alike[selection.by, frozenset(selection.where), frozenset(selection.conditions)].append(index)
    names: list[BilledPart] = []
    for members in (members for members in alike.values() if len(members) > 1):
        jobs = [tables[index].job for index in members]
        for index, job in zip(members, jobs, strict=True):
            public = replace(job, setting=replace(job.setting, names_are_public=True))
            tables[index] = BilledPart(public, (index,), names_from=len(names))
        names.append(BilledPart(_counting(jobs, asked), tuple(members), only_names=True))
    return names + tables


def _counting(jobs: Sequence[Job], asked: Privacy) -> Job:
    """A count of the units in these tables' groups, with the average of their shares."""
    selection, plan = jobs[0].binding.selection, jobs[0].binding.plan
    selection = replace(selection, column=None, combine=None, label=None, reference=())
    plan = with_value(replace(plan, combine=None, label=None), Constant(0, "integer"), INTEGER)
    share = sum(job.request.share for job in jobs) / Fraction(len(jobs))
    return Job.of(Request(Count(), selection, share=share), Binding(selection, plan), asked)
