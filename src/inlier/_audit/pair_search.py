"""Finding the most promising pair and event. Nothing here affects the false alarm rate, only the power."""

import time
from typing import NamedTuple

from inlier._audit.audited_function import AuditedFunction
from inlier._audit.candidates import PROBES, Dataset, Pair, identity
from inlier._audit.features import MESSAGE, WHOLE_NUMBER
from inlier._audit.output_events import Lead, OutputEvent, Sample, best_lead
from inlier._parameters import Privacy
from inlier._progress import report


class _Round(NamedTuple):
    pairs: int | None  # how many of the best take part
    share: float  # of the runs and of the time
    caution: float  # standard errors: low at first, so that faint leads survive


_PROBE_SHARE, _PROBE_RUNS = 0.01, 200
_ROUNDS = [_Round(None, 0.25, 1.5), _Round(24, 0.14, 2), _Round(8, 0.1, 3), _Round(3, 0.1, 3.5)]
SEARCH_SHARE = _PROBE_SHARE + sum(each.share for each in _ROUNDS)
# A first look this long is enough for a function with no noise at all.
_GLANCE_RUNS = 100
_OBVIOUS_CAUTION, _OBVIOUS_MARGIN = 4.5, 0.5


class Suspect(NamedTuple):
    """The event seemed likelier on `pair[0]` than on `pair[1]`."""

    pair: Pair
    event: OutputEvent
    obvious: bool
    runs_each: int
    seconds_for_both: float


class _SampledInput(Sample):
    def __init__(self, records: Dataset) -> None:
        super().__init__()
        self.records = records
        self.seconds = 0.0


_Candidate = tuple[_SampledInput, _SampledInput]


class PairSearch:
    """Successive halving: every pair gets a few runs, and the best pairs get more."""

    def __init__(self, audited: AuditedFunction, claim: Privacy, runs: int, seconds: float) -> None:
        self._audited, self._claim = audited, claim
        self._runs, self._seconds = runs, seconds
        self._started, self._share_used = time.monotonic(), 0.0
        self._inputs: dict[tuple[str, ...], _SampledInput] = {}

    def probe(self) -> list[float]:
        """Some of the function's answers, where they are numbers."""
        inputs = [_SampledInput(records) for records in PROBES]
        self._sample(inputs, _PROBE_SHARE, _PROBE_RUNS)
        self._share_used += _PROBE_SHARE
        return [answer for each in inputs for answer in each.values[WHOLE_NUMBER]]

    def suspect(self, pairs: list[Pair]) -> Suspect:
        found = dict.fromkeys((self._input(first), self._input(second)) for first, second in pairs)
        candidates = [(first, second) for first, second in found if first is not second]
        if not candidates:
            raise ValueError(
                "no neighbours can be made from these inputs: give at least two different records"
            )
        for number, (kept, share, caution) in enumerate(_ROUNDS):
            candidates = candidates[:kept]
            inputs = list(dict.fromkeys(each for candidate in candidates for each in candidate))
            for most in [_GLANCE_RUNS, self._runs] if number == 0 else [self._runs]:
                self._sample(inputs, share, most)
                candidates = self._ranked(candidates, caution)
                lead = self._lead(candidates[0], _OBVIOUS_CAUTION)
                if lead.loss > self._claim.epsilon + _OBVIOUS_MARGIN:
                    return _suspect(candidates[0], lead, obvious=True)
            self._share_used += share
        return _suspect(candidates[0], self._lead(candidates[0], _ROUNDS[-1].caution), obvious=False)

    def failures(self) -> tuple[float, str | None]:
        """The share of inputs on which every run raised, and one such exception."""
        tried = [each for each in self._inputs.values() if each.runs]
        failed = [each for each in tried if len(each.values.get(MESSAGE, ())) == each.runs]
        return len(failed) / len(tried), failed[0].values[MESSAGE][0] if failed else None

    def saw_one_output(self) -> bool:
        """Whether every run, on every input, looked the same."""
        tried = [each for each in self._inputs.values() if each.runs]
        runs = sum(each.runs for each in tried)
        for feature in {feature for each in tried for feature in each.values}:
            values = [value for each in tried for value in each.values.get(feature, ())]
            if values and values.count(values[0]) != runs:
                return False
        return True

    def _input(self, records: Dataset) -> _SampledInput:
        return self._inputs.setdefault(tuple(map(identity, records)), _SampledInput(records))

    def _lead(self, candidate: _Candidate, caution: float) -> Lead:
        return best_lead(*candidate, float(self._claim.delta), caution)

    def _ranked(self, candidates: list[_Candidate], caution: float) -> list[_Candidate]:
        def promise(candidate: _Candidate) -> tuple[float, bool, int]:
            first, second = (len(each.records) for each in candidate)
            # Of equal leads, the easiest to read: short inputs, but not the special case of an empty one.
            return -self._lead(candidate, caution).loss, not (first and second), first + second

        tried = [candidate for candidate in candidates if all(each.runs for each in candidate)]
        return sorted(tried, key=promise)

    def _sample(self, inputs: list[_SampledInput], share: float, most_each: int) -> None:
        """Run the inputs in turn, until this round's share of the runs or of the time is gone."""
        until = self._share_used + share
        for turn in range(most_each):
            for index, each in enumerate(inputs):
                before = time.monotonic()
                used = max(self._audited.runs / self._runs, (before - self._started) / self._seconds)
                # The first two inputs always run, so that there is a pair to rank.
                if used >= until and (turn or index >= 2):
                    return
                each.add(self._audited.run(each.records))
                each.seconds += time.monotonic() - before
            report("Searching for inputs and events", used / SEARCH_SHARE)


def _suspect(candidate: _Candidate, lead: Lead, *, obvious: bool) -> Suspect:
    first, second = reversed(candidate) if lead.favours_second else candidate
    seconds = first.seconds / first.runs + second.seconds / second.runs
    return Suspect((first.records, second.records), lead.event, obvious, first.runs, seconds)
