"""Records needed for an interior point against the bits in a value, for every solver and lower bound.

Prints a table, and draws it to the path given, by default docs/images/records-against-bits.png.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import inlier
from inlier import theory
from inlier._execute.series.memory import CodeArray
from inlier._parameters import Privacy
from inlier._plan import ladders, typical
from inlier._plan.goal import AccuracyGoal
from inlier._plan.subject import subject_for
from inlier._random import Randomness

DELTA, FAILURE, TRIALS = Fraction(1, 10**6), Fraction(1, 10), 40
BITS = [2**power for power in range(3, 24)]
SIZES = {8: "1 B", 64: "8 B", 512: "64 B", 2**13: "1 KB", 2**16: "8 KB", 2**23: "1 MB"}
PICTURE = Path(__file__).parent.parent / "docs/images/records-against-bits.png"
TEETH = 16
SLOPE = 28  # in degrees, of a line that grows with the bits

Shape = Callable[[int], Counter[int]]
Trial = Callable[[], bool]
rng = random.Random(0)


class Points(NamedTuple):
    """Records, by the bits in a value."""

    formula: dict[int, int]
    measured: dict[int, int]


class Look(NamedTuple):
    colour: str
    label_bits: float
    label_records: float
    marker: str = "o"
    line: str = "-"
    label_angle: float = 0


Series = tuple[str, Points, Look]


def spread(values: Iterable[int]) -> Shape:
    """Any number of records, divided evenly among the values."""
    ordered = sorted(values)
    return lambda n: +Counter({value: (n + i) // len(ordered) for i, value in enumerate(ordered)})


def hard_shapes(bits: int) -> list[Shape]:
    """Two adjacent values, one value, and a comb of values that leave one path at different depths."""
    value = rng.getrandbits(bits)
    comb = [value ^ 1 << bit for bit in range(0, bits, max(bits // TEETH, 1))]
    return [spread([value, value ^ 1]), spread([value]), spread(comb)]


def least_records(trial_on: Callable[[Counter[int]], Trial], shapes: list[Shape], start: int) -> int:
    """The fewest records, to within 2%, with which each shape succeeds in 90% of the trials."""

    def passes(shape: Shape, records: Fraction) -> bool:
        trial = trial_on(shape(math.ceil(records)))
        return all(misses <= TRIALS * FAILURE for misses in accumulate(not trial() for _ in range(TRIALS)))

    steps, needed = ladders.Ladder(lambda index: Fraction(1.02**index), 1000), Fraction(start)
    for index, shape in enumerate(shapes):
        if not index or not passes(shape, needed):
            found = ladders.least_from_below(partial(passes, shape), steps, needed)
            needed = max(found, needed) if index else found
    return math.ceil(needed)


def of_solver(make, measured_at: Iterable[int], **options) -> Points:
    def solver(bits: int) -> theory.Algorithm:
        return make(2**bits, epsilon=1, seed=rng, **options)

    formula = {bits: solver(bits).records for bits in BITS}
    measured = {
        bits: least_records(partial(solver_trial, solver(bits)), hard_shapes(bits), formula[bits] // 2)
        for bits in measured_at
    }
    return Points(formula, measured)


def solver_trial(solver: theory.Algorithm, records: Counter[int]) -> Trial:
    return lambda: theory.is_interior(solver(records), records)


def of_choosing() -> Points:
    """It needs many copies of one value, so its hardest input spreads over the whole domain."""
    solver = theory.choosing_mechanism(epsilon=1, delta=DELTA, seed=rng)
    formula = {bits: 2**bits * (solver.records - 1) + 1 for bits in BITS[:3]}
    measured = {8: least_records(partial(solver_trial, solver), [spread(range(256))], formula[8])}
    return Points(formula, measured)


def of_inlier(delta: Fraction, measured_at: Iterable[int]) -> Points:
    privacy, coins = Privacy(Fraction(1), delta), Randomness(rng.getrandbits)

    def trial_on(length: int, records: Counter[int]) -> Trial:
        # Straight to the mechanism, so that a long column is not sorted again in each trial.
        codes = np.array([value.to_bytes(length) for value in records], dtype=object)
        column = CodeArray(codes.repeat(list(records.values())), is_sorted=True)
        goal = AccuracyGoal(subject_for("bytes", length), None, FAILURE, None)
        return lambda: not typical.misses(goal, [column], privacy, coins, table=False)

    plan = partial(inlier.plan, epsilon=1, delta=delta, kind="bytes", simulate=False)
    formula = {bits: plan(length=bits // 8).column.proved for bits in BITS}
    measured = {
        bits: least_records(partial(trial_on, bits // 8), hard_shapes(bits), formula[bits] // 2)
        for bits in measured_at
    }
    return Points(formula, measured)


def by_formula(records: Callable[[int], float]) -> Points:
    return Points({bits: math.ceil(records(2**bits)) for bits in BITS}, {})


def reorder_slice_compute(size: int) -> float:
    """10 slices of (100 / e) ln(1 / d) records a level, at e = 1 / 240. These constants are unconfirmed."""
    levels = theory.log_star(size)
    return 10 * levels * 100 * 240 * math.log(4 * levels / DELTA)


def all_series() -> list[Series]:
    packing = partial(theory.packing_records, epsilon=1, neighbors="add-remove")
    pure = of_inlier(Fraction(0), list(SIZES)[:-1])
    uniform = of_solver(theory.exponential_mechanism, SIZES, neighbors="add-remove")
    credit = of_solver(theory.credit_mechanism, list(SIZES)[:-2], neighbors="add-remove")
    rec_prefix = of_solver(theory.rec_prefix, SIZES, delta=DELTA)
    shame = by_formula(lambda _: math.log(FAILURE) / math.log1p(-DELTA))
    pure_bound, bound = by_formula(packing), by_formula(partial(packing, delta=DELTA))
    return [
        ("inlier, δ = 10⁻⁶", of_inlier(DELTA, SIZES), Look("#d55e00", 2**19, 160)),
        ("inlier, δ = 0", pure, Look("#0072b2", 2**11.3, 1.4e4, "s", label_angle=SLOPE)),
        ("Uniform exponential mechanism, δ = 0", uniform, Look("#009e73", 2**11.5, 8e3, "x", "-", SLOPE)),
        ("With credit for near records, δ = 0", credit, Look("#e69f00", 2**14.3, 3.4e3, "v", "-", SLOPE)),
        ("Choosing Mechanism", of_choosing(), Look("#8c564b", 2**4.9, 2e4, "x")),
        ("RecPrefix*", rec_prefix, Look("#cc79a7", 2**7.5, 3.8e5, "D")),
        ("TreeLog*", of_solver(theory.tree_log, SIZES, delta=DELTA), Look("#7b3294", 2**7.5, 1.1e6, "^")),
        ("Reorder-Slice-Compute*", by_formula(reorder_slice_compute), Look("#b8860b", 2**7.5, 3e7)),
        ("Name and Shame", shame, Look("#777777", 2**7.5, 3.4e6)),
        (
            "Lower bound: packing, δ = 0",
            pure_bound,
            Look("black", 2**14, 6.5e3, line="--", label_angle=SLOPE),
        ),
        ("Lower bound: packing, δ = 10⁻⁶", bound, Look("black", 2**19, 21, line="--")),
        (
            "Lower bound: log*, for ε ≤ 1/4",
            by_formula(theory.min_records),
            Look("black", 2**19, 5.6, line=":"),
        ),
    ]


def table(series: list[Series]) -> str:
    def cell(points: Points, bits: int) -> str:
        text = f"{points.formula[bits]:,}" if bits in points.formula else ""
        return f"{text} (**{points.measured[bits]:,}**)" if bits in points.measured else text

    rows = [["records: formula (**measured**)", *SIZES.values()], ["---"] * (1 + len(SIZES))]
    rows += [
        [name.replace("*", r"\*"), *(cell(points, bits) for bits in SIZES)] for name, points, _ in series
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw(series: list[Series], path: Path) -> None:
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    axes = figure.subplots()
    for name, (formula, measured), (colour, *label_at, marker, line, angle) in series:
        axes.plot(list(formula), list(formula.values()), line, color=colour)
        axes.plot(list(measured), list(measured.values()), marker, color=colour, ms=7, mew=1.5, mfc="none")
        axes.text(*label_at, name, color=colour, rotation=angle, ha="center", va="center")
    axes.set(xscale="log", yscale="log", xlabel="bits in a value", ylabel="records needed", ylim=(1, 1e8))
    axes.set_xticks(list(SIZES), [f"{bits:,}\n{name}" for bits, name in SIZES.items()])
    axes.minorticks_off()
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Records for an interior point in 90% of runs, at ε = 1 and δ = 10⁻⁶ unless stated")
    keys = {
        "markers: measured on hard inputs": {"marker": "o", "linestyle": "", "mfc": "none"},
        "line: enough, by formula": {},
        "broken line: no algorithm can do with fewer": {"linestyle": "--"},
        "* constants unconfirmed: no guarantee claimed": {"linestyle": ""},
    }
    handles = [Line2D([], [], color="#444444", label=label, **style) for label, style in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    found = all_series()
    print(table(found))
    draw(found, Path(sys.argv[1]) if len(sys.argv) > 1 else PICTURE)
