"""Search freely, then test one pair and one event on fresh runs."""

import math
import numbers
import time
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from inlier._audit import candidates
from inlier._audit.audited_function import AuditedFunction
from inlier._audit.features import LOWEST_BIT, SIGNIFICANT_BITS
from inlier._audit.pair_search import SEARCH_SHARE, PairSearch, Suspect
from inlier._audit.result import AuditResult
from inlier._binomial import lower_bound, upper_bound
from inlier._parameters import (
    Neighbors,
    Number,
    Privacy,
    checked_claim,
    checked_count,
    checked_probability,
    exact,
)
from inlier._progress import report

DEFAULT_RUNS, DEFAULT_SECONDS, DEFAULT_CONFIDENCE = 200_000, 40, 0.999
_MOST_RUNS = 10**8
_OBVIOUS_TRIALS = 5000


def audit(
    function: Callable[..., Any],
    *,
    epsilon: Number,
    delta: Number = 0,
    neighbors: Neighbors = "add-remove",
    inputs: Iterable[Iterable[Any]] | None = None,
    pairs: Iterable[Sequence[Iterable[Any]]] | None = None,
    precision: bool = True,
    confidence: Number = DEFAULT_CONFIDENCE,
    runs: int = DEFAULT_RUNS,
    seconds: Number = DEFAULT_SECONDS,
    seed: int | None = None,
) -> AuditResult:
    """Look for evidence that a function is less private than it claims. A pass is not a proof.

    Args:
        function: Takes a list of records and returns anything. Exceptions and warnings count as outputs.
            If it requires an `epsilon` argument it is given the claim, with `delta` and `neighbors` if it
            takes them. Calls must be independent of each other.
        epsilon, delta, neighbors: The claim.
        inputs: Made-up lists of records to build neighbours from, in place of the default floats.
        pairs: Neighbouring inputs to try as they are, in place of the default floats.
        precision: Whether events may look at the low bits of floats.
        confidence: A function that keeps its claim passes at least this share of audits.
        runs, seconds: The audit ends within that many calls, and in about that time.
        seed: Seeds `random` and `numpy.random` while the function runs. inlier's releases ignore both.

    Returns:
        `violation`, `epsilon_lower_bound`, and the `pair` and `event` that show it. Print it for a report.
    """
    started = time.monotonic()
    claim = checked_claim(epsilon, delta, neighbors)
    false_alarm = float(1 - checked_probability(confidence, "confidence"))
    runs, limit = _checked_effort(runs, seconds)
    if seed is not None and (isinstance(seed, bool) or not isinstance(seed, numbers.Integral)):
        raise TypeError(f"seed must be a whole number, not {type(seed).__name__}")
    most_trials = int(runs * (1 - SEARCH_SHARE) / 2)
    _require_power(most_trials, claim, false_alarm, f"{runs:,} runs are too few: raise runs (--runs)")
    audited = AuditedFunction(function, claim, precision=precision)
    chosen = _users_pairs(inputs, pairs, claim)

    with audited.watched(None if seed is None else int(seed)):
        search = PairSearch(audited, claim, runs, limit)
        suspect = search.suspect(chosen or _default_pairs(search, claim))
        # Fixed before the first fresh run: stopping by the clock could bias the counts.
        time_left = max(limit - (time.monotonic() - started), limit * (1 - SEARCH_SHARE) / 2)
        trials = int(min(most_trials, time_left / max(suspect.seconds_for_both, 1e-9)))
        if suspect.obvious:
            trials = min(trials, max(_OBVIOUS_TRIALS, 10 * suspect.runs_each))
        _require_power(trials, claim, false_alarm, "the function is too slow: raise seconds (--seconds)")
        hits = _confirm(audited, suspect, trials)

    bound = epsilon_lower_bound(hits, trials, float(claim.delta), false_alarm)
    violation = bound > claim.epsilon
    return AuditResult(
        violation=violation,
        epsilon_lower_bound=bound,
        epsilon=claim.epsilon,
        delta=claim.delta,
        neighbors=neighbors,
        call=str(audited),
        pair=suspect.pair,
        event=str(suspect.event),
        hits=hits,
        trials=trials,
        runs=audited.runs,
        false_alarm=false_alarm,
        notes=(*audited.notes, *_notes(search, suspect, violation)),
    )


def epsilon_lower_bound(hits: tuple[int, int], trials: int, delta: float, false_alarm: float) -> float:
    """Privacy means P[A] <= exp(epsilon) P[B] + delta. Each side's bound errs at most half as often."""
    likely = lower_bound(hits[0], trials, false_alarm / 2) - delta
    unlikely = upper_bound(hits[1], trials, false_alarm / 2)
    return math.log(likely / unlikely) if likely > unlikely else 0.0


def _confirm(audited: AuditedFunction, suspect: Suspect, trials: int) -> tuple[int, int]:
    hits = [0, 0]
    for trial in range(trials):
        report("Confirming on fresh runs", trial / trials)
        for side, records in enumerate(suspect.pair):
            hits[side] += suspect.event.holds(audited.run(records))
    return hits[0], hits[1]


def _checked_effort(runs: object, seconds: object) -> tuple[int, float]:
    count, limit = checked_count(runs, "runs"), exact(seconds, "seconds")
    if count > _MOST_RUNS:
        raise ValueError(f"runs must be at most {_MOST_RUNS:,}: the search keeps its outputs in memory")
    if limit <= 0:
        raise ValueError(f"seconds must be above 0, not {seconds}")
    return count, float(min(max(limit, Fraction(1, 10**9)), Fraction(10**9)))


def _require_power(trials: int, claim: Privacy, false_alarm: float, advice: str) -> None:
    """Refuse an audit that not even a function with no noise could fail."""
    if not false_alarm / 2:
        raise ValueError("confidence is too close to 1: use about 0.999")
    most = epsilon_lower_bound((trials, 0), trials, float(claim.delta), false_alarm) if trials else 0.0
    if most <= claim.epsilon:
        raise ValueError(
            f"no function could fail this audit, which can show an epsilon of {most:.2f} at most; {advice}, "
            "or audit at a smaller epsilon"
        )


def _users_pairs(inputs: object, pairs: object, claim: Privacy) -> list[candidates.Pair]:
    chosen = [] if pairs is None else list(candidates.checked_pairs(pairs, claim.neighbors))
    if inputs is not None:
        chosen += candidates.pairs_near(candidates.checked_inputs(inputs), claim)
    if pairs is not None and not chosen:
        raise ValueError("pairs is empty: give at least one pair, or leave it out")
    return chosen


def _default_pairs(search: PairSearch, claim: Privacy) -> list[candidates.Pair]:
    triples = [*candidates.DEFAULT_TRIPLES, candidates.triple_within(search.probe())]
    return [pair for triple in triples if triple for pair in candidates.pairs_from(triple, claim)]


def _notes(search: PairSearch, suspect: Suspect, violation: bool) -> list[str]:
    if violation:
        if suspect.event.feature.aspect not in (LOWEST_BIT, SIGNIFICANT_BITS):
            return []
        return [
            "This leak is in the low bits of a float. To audit the sizes of answers alone, use "
            "precision=False (--no-precision)."
        ]
    share, example = search.failures()
    if share == 1:
        raise ValueError(
            f"the function raised on every input ({example}), so nothing was audited: "
            "give records that it accepts with inputs (--inputs)"
        )
    if search.saw_one_output():
        return [
            "Every output looked the same. If the function prints its answer, or hides it in an object, "
            "audit a wrapper that returns it."
        ]
    return [f"The function always raised on {share:.0%} of the inputs ({example})."] if example else []
