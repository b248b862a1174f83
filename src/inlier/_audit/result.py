"""What an audit found."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any

from inlier._audit.candidates import Dataset, Pair, identity
from inlier._audit.output_events import brief
from inlier._parameters import Neighbors, fraction_text

_SHORTEST_RUN, _MOST_PIECES = 4, 16


@dataclass(frozen=True)
class AuditResult:
    """The best evidence found. `event` happened `hits[i]` times in `trials` fresh runs on `pair[i]`."""

    violation: bool
    epsilon_lower_bound: float
    epsilon: Fraction
    delta: Fraction
    neighbors: Neighbors
    call: str
    pair: Pair
    event: str
    hits: tuple[int, int]
    trials: int
    runs: int
    false_alarm: float
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Fit for JSON. Records that JSON cannot hold exactly become text."""
        return {
            **vars(self),
            "epsilon": fraction_text(self.epsilon),
            "delta": fraction_text(self.delta),
            "pair": [[_for_json(record) for record in records] for records in self.pair],
            "hits": list(self.hits),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        # Rounded down, so that what is printed is still a lower bound.
        bound = math.floor(self.epsilon_lower_bound * 1000) / 1000
        epsilon, delta = fraction_text(self.epsilon), fraction_text(self.delta)
        verdict = (
            f"VIOLATION: epsilon is at least {bound:.3f}, and the claim is {epsilon}."
            if self.violation
            else f"No violation found: the evidence shows epsilon is at least {bound:.3f}, and the claim is "
            f"{epsilon}."
        )
        lines = [
            verdict,
            "",
            f"  call     {self.call}",
            f"  claim    epsilon {epsilon}, delta {delta}, neighbors {self.neighbors}",
            f"  input A  {_spelled(self.pair[0])}",
            f"  input B  {_spelled(self.pair[1])}",
            f"  event    {self.event}",
            f"  seen     {self.hits[0]:,} times on A and {self.hits[1]:,} on B, "
            f"in {self.trials:,} fresh runs of each",
            "",
            *self.notes,
            f"False alarms: a function that keeps its claim fails at most {100 * self.false_alarm:.3g}% of "
            "audits.",
        ]
        if not self.violation:
            lines.append(f"A pass is not a proof: {self.runs:,} runs try few inputs, and miss rare events.")
        return "\n".join(lines)


def _spelled(records: Dataset) -> str:
    """A Python expression, with repeats written as products."""
    pieces: list[str] = []
    singles: list[str] = []

    def close() -> None:
        if len(singles) > _MOST_PIECES:
            singles[_MOST_PIECES // 2 : -_MOST_PIECES // 2] = [f"... {len(singles) - _MOST_PIECES} more ..."]
        if singles:
            pieces.append(f"[{', '.join(singles)}]")
            singles.clear()

    for _, group in groupby(records, identity):
        run = list(group)
        if len(run) < _SHORTEST_RUN:
            singles += map(brief, run)
        else:
            close()
            pieces.append(f"[{brief(run[0])}] * {len(run)}")
    close()
    return " + ".join(pieces) or "[]"


def _for_json(record: Any) -> Any:
    if record is None or isinstance(record, str):
        return record
    if isinstance(record, int | float):
        exact = abs(record) <= 2**53 if isinstance(record, int) else math.isfinite(record)
        return record if exact else brief(record)
    return record.isoformat() if hasattr(record, "isoformat") else str(record)
