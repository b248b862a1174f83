"""The best that any private algorithm can do on a tiny domain, by linear programming.

An algorithm is a table p[x, y] of the chance of answer y on input x. Shuffling the records first costs
nothing, so inputs are multisets. Success and privacy are both linear in the table.
"""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from inlier._errors import optional_import
from inlier._parameters import Neighbors, Number, checked_claim, checked_count
from inlier._progress import report
from inlier.theory._sizes import Tower

_SortedInput = tuple[int, ...]
_MOST_CONSTRAINTS, _MOST_RECORDS = 12_000, 500
# Beyond this, exp(epsilon) times the solver's tolerance is no longer small.
_LARGEST_EPSILON = 10
_SOLVER_OPTIONS = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9, "time_limit": 60}


def best_success(
    n: int, domain_size: int, *, epsilon: Number, delta: Number = 0, neighbors: Neighbors = "replace"
) -> float:
    """The highest success, on its worst input of n records, of any private algorithm. Needs SciPy.

    Accurate to about 1e-7. Under add/remove, the algorithm is private on inputs of up to n records.
    A problem that is too large to solve in seconds is refused.
    """
    privacy, n = checked_claim(epsilon, delta, neighbors), checked_count(n, "n")
    size = _MOST_CONSTRAINTS if isinstance(domain_size, Tower) else checked_count(domain_size, "domain_size")
    if size == 1:
        return 1.0
    _require_tiny(n, size, neighbors)
    if privacy.epsilon > _LARGEST_EPSILON:
        raise ValueError(f"epsilon must be at most {_LARGEST_EPSILON} for the linear program to be accurate")
    optimize, sparse = optional_import("scipy.optimize", "theory"), optional_import("scipy.sparse", "theory")

    lengths = [n] if neighbors == "replace" else range(n + 1)
    inputs = [x for length in lengths for x in combinations_with_replacement(range(size), length)]
    number = {x: index for index, x in enumerate(inputs)}
    pairs = np.array([(number[x], number[other]) for x, other in _neighbours(inputs, size, neighbors)])
    answers, one_row = sparse.identity(size), np.ones((1, size))
    table_rows = sparse.identity(len(inputs), format="csr")

    # The unknowns: the table; for each pair and answer, the excess over exp(epsilon); the worst success.
    growth = table_rows[pairs[:, 0]] - math.exp(privacy.epsilon) * table_rows[pairs[:, 1]]
    full = [x for x in inputs if len(x) == n]
    interior = sparse.lil_matrix((len(full), len(inputs) * size))
    for row, x in enumerate(full):
        interior[row, number[x] * size + x[0] : number[x] * size + x[-1] + 1] = 1
    matrix = sparse.bmat(
        [
            [sparse.kron(growth, answers), -sparse.identity(len(pairs) * size), None],
            [None, sparse.kron(sparse.identity(len(pairs)), one_row), None],
            [-interior, None, sparse.csr_matrix(np.ones((len(full), 1)))],
            [sparse.kron(table_rows, one_row), None, None],
        ],
        format="csr",
    )
    limits = np.repeat([0, float(privacy.delta), 0], [len(pairs) * size, len(pairs), len(full)])
    objective = np.zeros(matrix.shape[1])
    objective[-1] = -1

    report("Solving the linear program")
    solution = optimize.linprog(
        objective,
        A_ub=matrix[: len(limits)],
        b_ub=limits,
        A_eq=matrix[len(limits) :],
        b_eq=np.ones(len(inputs)),
        method="highs",
        options=_SOLVER_OPTIONS,
    )
    if not solution.success:
        raise ValueError(f"the linear program was not solved ({solution.message}): try a smaller problem")
    return min(1.0, -float(solution.fun))


def _require_tiny(n: int, size: int, neighbors: Neighbors) -> None:
    if n <= _MOST_RECORDS and size * size <= _MOST_CONSTRAINTS:
        if neighbors == "replace":
            pairs = math.comb(n + size - 2, n - 1) * size * (size - 1)
        else:
            pairs = math.comb(n + size - 1, n - 1) * size * 2
        if pairs * size <= _MOST_CONSTRAINTS:
            return
    raise ValueError(
        f"the linear program is too large, with over {_MOST_CONSTRAINTS:,} privacy constraints or "
        f"{_MOST_RECORDS} records: try 3 records on 6 values, or use packing_success"
    )


def _neighbours(
    inputs: list[_SortedInput], size: int, neighbors: Neighbors
) -> Iterator[tuple[_SortedInput, _SortedInput]]:
    """Every ordered pair, once."""
    for x in inputs:
        for removed in sorted(set(x)):
            place = x.index(removed)
            rest = x[:place] + x[place + 1 :]
            if neighbors == "add-remove":
                yield from [(x, rest), (rest, x)]
            else:
                yield from ((x, tuple(sorted((*rest, added)))) for added in range(size) if added != removed)
