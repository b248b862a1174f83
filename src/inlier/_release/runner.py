"""Bind, cost, charge, open and sample, for a list of statistics over one table."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from inlier._accounting import Budget
from inlier._errors import ReleaseFailed
from inlier._parameters import Privacy
from inlier._query.binder import bind, wanted_names
from inlier._query.source import Connection, Source
from inlier._release.billed_parts import parts_for
from inlier._release.job import Request
from inlier._release.public_terms import completed, purpose, terms
from inlier._release.spending import Spending
from inlier._result.document import Document
from inlier._scratch import check_scratch
from inlier._text import printable


class PreparedRun:
    """Requests that have passed every check, the budget's too. Nothing has been charged yet."""

    def __init__(
        self,
        connection: Connection,
        requests: Sequence[Request],
        privacy: Privacy,
        budget: Budget | None,
        worded: Callable[[str], str],
    ) -> None:
        self._schema, bindings = bind(connection, [request.selection for request in requests])
        self._connection, self._plans = connection, [binding.plan for binding in bindings]
        self._told: set[str] = set()
        self._worded = worded
        self._tell_holder(*(note for binding in bindings for note in binding.notes))
        self._parts_for = partial(parts_for, requests, bindings)
        (self._unit,) = {binding.selection.unit for binding in bindings}
        self.cost(privacy, budget)

    def cost(self, privacy: Privacy, budget: Budget | None) -> None:
        """Calibrate every part to its share of `privacy`, and check that `budget` has room."""
        self.parts = self._parts_for(privacy)
        self.spending = Spending(
            [(part.share, part.calibrate) for part in self.parts], privacy, budget, self._unit
        )
        self.spending.check()
        self._terms = [terms(each, self._schema, self.spending.bill) for each in self.spending.mechanisms]
        self.terms = self._of_tables(self._terms)

    def release(
        self, heading: str = "", fingerprint: str | None = None, *, again: bool = False
    ) -> list[Document]:
        """`heading` and `fingerprint` mark a publication's charge in the ledger. `again` may repeat it."""
        try:
            self._connection.read_ahead(self.parts[0].job.setting.plan)
        except ReleaseFailed as error:
            raise ReleaseFailed(f"{error}. Nothing was charged") from None
        random = self.spending.pay(heading + "; ".join(map(purpose, self.terms)), fingerprint, again=again)
        made: list[Document] = []
        try:
            for part, calibrated, fixed in zip(
                self.parts, self.spending.mechanisms, self._terms, strict=True
            ):
                made.append(completed(fixed, part.run(calibrated, made, self._connection, random)))
        except ReleaseFailed as error:
            message = str(error)
        except Exception as error:
            # An engine's own message may quote a cell.
            message = (
                f"reading or sampling failed ({type(error).__name__}): "
                "nothing was released, and any budget stays charged"
            )
        else:
            self._tell_holder()
            return self._of_tables(made)
        # Raised out here, so that the first error is not kept as its context.
        raise ReleaseFailed(message)

    def _of_tables(self, documents: Sequence[Document]) -> list[Document]:
        return [each for each, part in zip(documents, self.parts, strict=True) if not part.only_names]

    def _tell_holder(self, *more: str) -> None:
        notes = [note for note in (*more, *self._connection.notes(self._plans)) if note not in self._told]
        self._told.update(notes)
        with suppress(OSError, ValueError):  # stderr may be closed
            for note in notes if sys.stderr else ():
                print(f"note (not private): {printable(self._worded(note))}", file=sys.stderr)


@contextmanager
def prepared_run(
    source: Source,
    requests: Sequence[Request],
    privacy: Privacy,
    budget: Budget | None,
    *,
    repeated: bool = False,
    worded: Callable[[str], str] = str,
) -> Iterator[PreparedRun]:
    """A `repeated` run is released more than once. `worded` rewords the holder's notes."""
    check_scratch()
    resources = ExitStack()
    try:
        wanted = wanted_names([request.selection for request in requests])
        once = len(requests) == 1 and requests[0].opens_once and not repeated
        connection = resources.enter_context(source.connect(wanted, once=once))
        yield PreparedRun(connection, requests, privacy, budget, worded)
    finally:
        # A failure to tidy up must not lose a release that was paid for, nor replace a clear error.
        with suppress(Exception):
            resources.close()
