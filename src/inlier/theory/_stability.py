"""From online to private learning through global stability, after Bun, Livni and Moran (2020)."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice

from inlier._parameters import Number, checked_claim, checked_count, log
from inlier._progress import report
from inlier._random import Randomness
from inlier.theory._algorithm import Algorithm
from inlier.theory._equivalences import checked_examples
from inlier.theory._online import FiniteClass, Hypotheses, Hypothesis, State
from inlier.theory._seeds import Seed
from inlier.theory._selection import pick, randomness

Example = tuple[int, int]

_MOST_EXAMPLES = 10**8


class _OutOfExamples(Exception):
    pass


class _Tournament:
    """The globally stable learner: force mistakes on the online learner, which can make only so many."""

    def __init__(self, hypotheses: Hypotheses, batch: int, cap: int | None, seed: Seed) -> None:
        self.concepts, self.random = FiniteClass(hypotheses), randomness(seed)
        State(self.concepts)
        self.batch = checked_count(batch, "batch")
        # Room for the deepest tournament, if about half of its matches have a winner.
        self.cap = (
            self.batch << self.concepts.whole_dimension + 2 if cap is None else checked_count(cap, "cap")
        )
        if self.cap < self.batch:
            raise ValueError("cap must be at least batch, or the learner could never answer")

    def examples(self, given: Iterable[Example], needed: int) -> list[Example]:
        examples = list(zip(*checked_examples(given, self.concepts.points), strict=True))
        if len(examples) < needed:
            raise ValueError(f"this learner needs at least {needed:,} examples, not {len(examples):,}")
        return examples

    def run(self, examples: Sequence[Example]) -> Hypothesis | None:
        rounds = self.random.uniform(self.concepts.whole_dimension + 1)
        try:
            return self._entrant(rounds, iter(examples[: self.cap])).predictor()
        except _OutOfExamples:
            return None

    def _entrant(self, rounds: int, stream: Iterator[Example]) -> State:
        """A learner that has been made to err this many times, and has then seen a fresh batch."""
        state = self._loser(rounds, stream) if rounds else State(self.concepts)
        batch = list(islice(stream, self.batch))
        if len(batch) < self.batch:
            raise _OutOfExamples
        for x, label in batch:
            state.see(x, label)
        return state

    def _loser(self, rounds: int, stream: Iterator[Example]) -> State:
        while True:
            one, other = self._entrant(rounds - 1, stream), self._entrant(rounds - 1, stream)
            for x, (first, second) in enumerate(zip(one.predictor(), other.predictor(), strict=True)):
                if first != second:
                    label = self.random.bits(1)
                    loser = other if first == label else one
                    loser.see(x, label)
                    return loser


def stable_learner(
    hypotheses: Hypotheses, *, batch: int = 32, cap: int | None = None, seed: Seed = None
) -> Algorithm:
    """A learner that returns the very same hypothesis on a fair share of samples. NOT PRIVATE.

    The result takes (x, label) pairs, and returns a tuple of labels, or None once it has used `cap` examples.
    It reads them `batch` at a time. The default cap is batch * 2**(dimension + 2), far below the paper's, so
    no share is claimed: measure it.
    """
    tournament = _Tournament(hypotheses, batch, cap, seed)
    return Algorithm(
        lambda given: tournament.run(tournament.examples(given, tournament.cap)),
        task="other",
        domain_size=tournament.concepts.points,
        records=tournament.cap,
    )


def private_learner(
    hypotheses: Hypotheses,
    *,
    epsilon: Number,
    delta: Number,
    batch: int = 32,
    cap: int | None = None,
    votes: int | None = None,
    seed: Seed = None,
) -> Algorithm:
    """A private learner for any small class: run `stable_learner` `votes` times, and keep what recurs.

    The result takes (x, label) pairs, and returns a tuple of labels, or None if none recurred often.
    It is private for any batch, cap and votes. Its accuracy depends on them, and none is claimed.
    """
    privacy = checked_claim(epsilon, delta, "replace")
    if not privacy.delta:
        raise ValueError("this learner needs a delta above 0, such as 1e-6")
    tournament = _Tournament(hypotheses, batch, cap, seed)
    rate, cap = privacy.epsilon / 2, tournament.cap
    threshold = vote_threshold(rate, privacy.delta)
    rounds = tournament.concepts.whole_dimension + 1
    voters = 4 * rounds * threshold if votes is None else checked_count(votes, "votes")
    if (needed := (voters + 1) * cap) > _MOST_EXAMPLES:
        raise ValueError(f"that would take over {_MOST_EXAMPLES:,} examples: lower batch, cap or votes")

    def learner(given: Iterable[Example]) -> Hypothesis | None:
        examples, cast = tournament.examples(given, needed), []
        for voter in range(voters):
            report("Running the stable learner", voter / voters)
            cast.append(tournament.run(examples[voter * cap : (voter + 1) * cap]))
        return elect(cast, examples[voters * cap :], rate, threshold, tournament.random)

    return Algorithm(
        learner,
        task="other",
        domain_size=tournament.concepts.points,
        records=needed,
        epsilon=privacy.epsilon,
        delta=privacy.delta,
    )


def vote_threshold(rate: Fraction, delta: Fraction) -> int:
    return 1 + math.ceil(log(1 / delta) / rate)


def elect(
    votes: Iterable[Hypothesis | None],
    held_out: Sequence[Example],
    rate: Fraction,
    threshold: int,
    random: Randomness,
) -> Hypothesis | None:
    """Keep the hypotheses whose noisy votes pass the threshold, and pick one that errs little."""
    counts = sorted(Counter(vote for vote in votes if vote is not None).items())
    kept = [vote for vote, count in counts if count + random.discrete_laplace(rate) > threshold]
    if not kept:
        return None
    return kept[pick([-sum(vote[x] != label for x, label in held_out) for vote in kept], rate, random)]
