"""The theorem, told with numbers that are worked out or measured on the spot."""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from inlier._api.column import interior_point_with
from inlier._errors import MissingExtra
from inlier._parameters import checked_privacy, fraction_text
from inlier._random import Randomness
from inlier.theory._bounds import exp, packing_records, success_bound, tight_success_bound
from inlier.theory._hard import digits, lift, sample_hard
from inlier.theory._lazy import LAST_LAZY_LEVEL
from inlier.theory._leaky import leaky_rr, name_and_shame
from inlier.theory._optimum import best_success
from inlier.theory._problem import Solver, any_record, success_rate
from inlier.theory._reduction import measure_reduction
from inlier.theory._sizes import (
    LAST_WRITTEN_LEVEL,
    WRITTEN_SIZES,
    base,
    delta,
    domain_size,
    log_star,
    min_records,
)

_LEVELS = range(1, LAST_LAZY_LEVEL + 1)


class TextTable(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


Blocks = Iterator[str | TextTable]


def walk(epsilon: Fraction, trials: int, rng: random.Random) -> Blocks:
    """Paragraphs and tables, in reading order."""
    yield from _claim(epsilon, trials)
    yield from _base_case(epsilon, trials, rng)
    yield from _construction(rng)
    yield from _reduction(epsilon, trials, rng)
    yield from _measured(epsilon, trials, rng)
    yield from _conclusion(epsilon)


def _inlier_solver(n: int, epsilon: Fraction, rng: random.Random) -> Solver:
    """`inlier.interior_point` on the domain of D_n. It spends no delta, so the bounds apply to it."""
    coins, last = Randomness(rng.getrandbits), WRITTEN_SIZES[n] - 1
    privacy = checked_privacy(epsilon, neighbors="replace")
    return lambda x: interior_point_with(coins, x, privacy, lower=0, upper=last, kind="integer")


def _shaming_solver(chance: Fraction, rng: random.Random) -> Solver:
    return lambda x: next((value for _, value in name_and_shame(x, chance, seed=rng)), None)


def _claim(epsilon: Fraction, trials: int) -> Blocks:
    yield "1. THE CLAIM"
    yield (
        "An interior point is any value from the least record to the greatest. For every n there is a "
        "distribution D_n of n records from the domain 0 .. S(n) - 1, on which no "
        "(epsilon, delta(n))-private algorithm finds one more often than Q_n, which is at most P_n. Both "
        f"stay below 3/4. Here epsilon is {fraction_text(epsilon)}, and neighbours differ in one replaced "
        "record."
    )
    # S(3) is an integer of 5,753 digits.
    sizes = {n: f"{base(2)}^{WRITTEN_SIZES[2]}" if n == 3 else repr(domain_size(n)) for n in _LEVELS}
    bounds = tight_success_bound, success_bound
    yield TextTable(
        ["n", "delta(n)", "S(n)", "Q_n", "P_n"],
        [
            [str(n), str(delta(n)), sizes[n], *(f"{bound(n, epsilon):.4f}" for bound in bounds)]
            for n in _LEVELS
        ],
    )
    yield f"Each measured share below comes from {trials:,} runs, with a 95% interval in brackets."


def _base_case(epsilon: Fraction, trials: int, rng: random.Random) -> Blocks:
    yield "2. THE BASE CASE"
    yield (
        "D_1 is one random bit, and its only interior point is that bit. Privacy gives success p <= "
        "e^epsilon (1 - p) + delta(1), which is p <= Q_1. Leaky randomised response reaches that limit."
    )

    def respond(x: list[Any]) -> int:
        return int(str(leaky_rr(x[0], epsilon, delta(1), seed=rng)).removeprefix("I am "))

    rows = [
        ["the limit, Q_1", f"{tight_success_bound(1, epsilon):.6f}"],
        ["leaky randomised response, measured", str(success_rate(respond, 1, trials=trials, seed=rng))],
    ]
    left_out = []
    try:
        best = best_success(1, 2, epsilon=epsilon, delta=delta(1))
        rows.insert(1, ["the best algorithm, by linear programming", f"{best:.6f}"])
    except MissingExtra as missing:
        left_out.append(f"Left out: the best algorithm, by linear programming ({missing}).")
    yield TextTable(["on D_1", "success"], rows)
    yield from left_out


def _construction(rng: random.Random) -> Blocks:
    x = sample_hard(2, seed=rng)
    lifted, length = lift(x, rng), WRITTEN_SIZES[2]
    yield "3. THE CONSTRUCTION"
    yield (
        "To draw from D_(n+1), draw x from D_n and a uniform y_0 of S(n) digits in base b(n) = 1 / delta(n). "
        "Each y_i copies the first x_i digits of y_0 and draws the rest afresh. This draw from D_3 starts "
        f"from x = {x}. Its points have {length:,} digits in base {base(2)}, and fresh ones are in brackets."
    )
    near = {0, length - 1, *(shared + step for shared in x for step in (-2, -1, 0, 1))}
    columns: list[int | None] = []
    for place in sorted(place for place in near if 0 <= place < length):
        columns += [place] if place == 0 or place - 1 in near else [None, place]

    def cell(point: int, shared: int, place: int | None) -> str:
        if place is None:
            return ".."
        (digit,) = digits(point, 3, start=place, count=1)
        return str(digit) if place < shared else f"[{digit}]"

    yield TextTable(
        ["digit", *(".." if place is None else str(place + 1) for place in columns)],
        [
            [f"y_{i}", *(cell(point, shared, place) for place in columns)]
            for i, (point, shared) in enumerate(zip(lifted, [length, *x], strict=True))
        ],
    )


def _reduction(epsilon: Fraction, trials: int, rng: random.Random) -> Blocks:
    yield "4. THE REDUCTION"
    yield (
        "A solver for D_3 gives one for D_2: build the y's from x, solve, and return alpha, the number of "
        "leading digits that the answer shares with y_0. An interior answer has the digits that all rows "
        "share, so alpha >= min x. To pass max x, it must have a digit that no row copied from y_0. "
        "A private solver does that with probability at most e^epsilon delta(2) + delta(3) = "
        f"{float(exp(epsilon) * delta(2) + delta(3)):.4f}."
    )
    solvers: dict[str, Solver] = {
        "inlier (private)": _inlier_solver(3, epsilon, rng),
        "return y_1 (not private)": lambda y: y[1],
        "return y_0 (not private)": any_record,
    }
    halves = {name: measure_reduction(each, 2, trials=trials, seed=rng) for name, each in solvers.items()}
    yield TextTable(
        ["solver", "solves D_3", "but alpha < min x", "alpha > max x"],
        [
            [name, f"{each.solved.rate:.3f}", f"{each.below.rate:.3f}", str(each.above)]
            for name, each in halves.items()
        ],
    )
    yield (
        "The lower half holds for any solver. The upper half fails for the one that leaks y_0, and that is "
        "where the proof needs privacy. So a private solver does barely better on D_(n+1) than the best does "
        "on D_n, and the small gains add up to Q_n."
    )


def _measured(epsilon: Fraction, trials: int, rng: random.Random) -> Blocks:
    yield "5. SUCCESS ON D_n, MEASURED"
    yield (
        "Name and Shame publishes each record with probability delta: it leaks by design, yet is "
        "(0, delta)-private. With delta(n) it stays under P_n, as inlier does. With delta = 1/n it tends to "
        "succeed more often than P_n allows, so the theorem needs its small delta."
    )

    def measure(solver: Solver, n: int) -> str:
        rate = success_rate(solver, n, trials=trials, seed=rng)
        return f"{rate.rate:.2f} ({rate.low:.2f}-{rate.high:.2f})"

    yield TextTable(
        ["n", "P_n", "inlier", "shame, delta(n)", "shame, 1/n"],
        [
            [
                str(n),
                f"{success_bound(n, epsilon):.3f}",
                measure(_inlier_solver(n, epsilon, rng), n) if n <= LAST_WRITTEN_LEVEL else "-",
                *(measure(_shaming_solver(chance, rng), n) for chance in (delta(n), Fraction(1, n))),
            ]
            for n in _LEVELS
        ],
    )
    yield "Points of D_4 and D_5 are too long to write down, so inlier cannot be given them."


def _conclusion(epsilon: Fraction) -> Blocks:
    yield "6. THE THEOREM"
    yield (
        "Success in 3 of 4 runs needs a domain smaller than S(n), so n >= log*(size) - 2, and no n is enough "
        "for an infinite domain. On a computer's domains that asks for very little. The packing bound asks "
        "for more, and with a delta it stops growing. `inlier plan` says how many records inlier needs."
    )
    rows = []
    for bits in 8, 64, 2**13, 2**23:
        size = 1 << bits
        packing = (packing_records(size, epsilon=epsilon, delta=leak, failure=0.25) for leak in (1e-8, 0))
        rows.append([f"2^{bits}", *(f"{each:,}" for each in (log_star(size), min_records(size), *packing))])
    yield TextTable(
        ["domain size", "log*", "least n: theorem", "packing, delta 1e-8", "packing, delta 0"], rows
    )
