"""Each kind of column, from each library, comes back in its own kind."""

import copy
import decimal
import enum
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import inlier
from inlier._domains.value_type import ValueType
from inlier._query.keys import canonical_key
from inlier._readers.memory.cells import cell_codes

pytestmark = pytest.mark.filterwarnings("error")

EXACT = 1e6
TOKYO = ZoneInfo("Asia/Tokyo")
DAYS = [date(2024, 2, 28), date(2024, 2, 29), date(1, 1, 1), date(9999, 12, 31), date(2024, 3, 1)]
TIMES = [datetime(2024, 1, 1, 9, 30, second, 123456) for second in (3, 1, 2)]
ZONED = [moment.replace(tzinfo=TOKYO) for moment in TIMES]
SPANS = [timedelta(days=-2), timedelta(minutes=5, microseconds=1), timedelta(days=400)]
MONEY = [Decimal("19.90"), Decimal("-3.00"), Decimal("123456789012345678901234567890.01")]
NANOS = np.array([1, 2, 3], dtype="M8[ns]") + np.timedelta64(1_700_000_000, "s")
WORDS = ["zebra", "Zebra", "éclair"]


class Size(enum.Enum):
    SMALL = "s"
    MEDIUM = "m"
    LARGE = "l"


CASES = [
    ([3, 1, 2], 2.0),
    ((3, 1.5, None, float("nan"), 2), 2.0),
    (range(5), 2.0),
    (["10", "9", " 1e2 "], 10.0),
    ([10**400, 10**400, 1], float("inf")),
    (MONEY, Decimal("19.9")),
    ([Decimal("1E+2"), 7, Decimal("NaN"), Decimal("sNaN"), Decimal("Infinity")], Decimal("100")),
    ([*DAYS, None, float("nan"), pd.NaT], DAYS[1]),
    (TIMES, TIMES[2]),
    (ZONED, ZONED[2].astimezone(UTC)),
    (SPANS, SPANS[1]),
    ([*WORDS, pd.NA], "zebra"),
    ([b"a\0", b"a", b"\xff"], b"a\0"),
    ([Size.LARGE, Size.MEDIUM, Size.SMALL], Size.MEDIUM),
    (np.array([0.3, 0.1, 0.2]), 0.2),
    (np.array([0.3, 0.1, 0.2], dtype=">f8"), 0.2),
    (np.array([0.3, 0.1, np.nan, 0.2], dtype=np.float32), np.float32(0.2)),
    (np.array([0.3, 0.1, 0.2], dtype=np.float16), np.float16(0.2)),
    (np.array(["0.5", "1e4000", "1"], dtype=np.longdouble), 1.0),
    (np.array([-128, -128, 5], dtype=np.int8), -128),
    (np.array([2**64 - 1, 2**64 - 2, 0], dtype=np.uint64), 2**64 - 2),
    (np.array([3, 1, 2], dtype=np.dtype(">i8").newbyteorder()), 2),  # native, but it names its byte order
    (np.ma.array([1, 900, 2, 900, 3], mask=[0, 1, 0, 1, 0]), 2),
    (np.ma.array([1, "x", 2, "y", 3], mask=[0, 1, 0, 1, 0], dtype=object), 2.0),
    (np.array([True, False, True]), True),
    (np.array([*DAYS, "NaT"], dtype="M8[D]"), np.datetime64("2024-02-29")),
    (np.array(["2020-01", "2020-03", "2021-01"], dtype="M8[M]"), np.datetime64("2020-03-01")),
    (np.array([2**62, 2**62, 0], dtype="M8[h]"), np.datetime64("9999-12-31T23:59:59")),
    (NANOS, NANOS[1]),
    (np.array([6 * 10**17], dtype="M8[10ns]"), np.datetime64(6 * 10**18, "ns")),
    (np.array([1, 2, 3], dtype="m8[h]"), np.timedelta64(7200, "s")),
    (np.array(WORDS), "zebra"),
    (pd.Series([3.0, None, 1.0, 2.0]), 2.0),
    (pd.Index([3, 1, 2]), 2),
    (pd.Series([2**60 + 1, None, 0, 2**61], dtype="Int64"), 2**60 + 1),
    (pd.Series([0.3, None, 0.1, 0.2], dtype="Float32"), np.float32(0.2)),
    (pd.Series([3, None, 1, 2], dtype="int32[pyarrow]"), 2),
    (pd.Series([0, 0, 2.5], dtype="Sparse[float]"), 0.0),
    (pd.Series(MONEY), Decimal("19.9")),
    (pd.Series(NANOS), pd.Timestamp(NANOS[1])),
    (pd.Series([*ZONED, None]), pd.Timestamp(ZONED[2])),
    (pd.Series(SPANS), pd.Timedelta(SPANS[1])),
    (pd.Series(["10", "9", None, "8"], dtype="string"), "8"),
    (pd.Series(pd.Categorical(["m", None, "l", "s"], ["s", "m", "l"], ordered=True)), "m"),
    (pl.Series([3.0, None, float("nan"), 1.0, 2.0]), 2.0),
    (pl.Series([0.3, 0.1, 0.2], dtype=pl.Float32), np.float32(0.2)),
    (pl.Series([2**60 + 1, None, 0, 2**61]), 2**60 + 1),
    (pl.Series([2**100 + 1, 0, 2**101], dtype=pl.Int128), 2**100 + 1),
    (pl.Series(MONEY), Decimal("19.90")),
    (pl.Series(DAYS), DAYS[1]),
    (pl.Series(TIMES), TIMES[2]),
    (pl.Series(ZONED), ZONED[2]),
    (pl.Series(NANOS), pd.Timestamp(NANOS[1])),
    (pl.Series(SPANS), SPANS[1]),
    (pl.Series(WORDS), "zebra"),
    (pl.Series(["m", "l", "s"], dtype=pl.Enum(["s", "m", "l"])), "m"),
    (pa.array([3.0, None, float("nan"), 1.0, 2.0]), 2.0),
    (pa.array(np.array([0.3, 0.1, 0.2], dtype=np.float16)), np.float16(0.2)),
    (pa.chunked_array([[2**60 + 1, None], [], [0, 2**61]]), 2**60 + 1),
    (pa.array([9, 9, 3, 1, 2]).slice(2), 2),
    (pa.array(MONEY, pa.decimal256(60, 3)), Decimal("19.900")),
    (pa.array(DAYS), DAYS[1]),
    (pa.array(DAYS, pa.date64()), DAYS[1]),
    (pa.array(ZONED), ZONED[2]),
    (
        pa.array([0, 60, 99], pa.timestamp("s", "-03:30")),
        datetime(1969, 12, 31, 20, 31, tzinfo=timezone(timedelta(hours=-3.5))),
    ),
    (pa.array(SPANS), SPANS[1]),
    (pa.array([*WORDS, None]).dictionary_encode(), "zebra"),
    (pa.DictionaryArray.from_arrays([0, 1, None, 2], pa.array(WORDS, pa.string_view())), "zebra"),
    (pa.array([0.3, None, 0.1, 0.2]).dictionary_encode(), 0.2),
    (pa.array(pd.Categorical(["m", None, "l", "s"], ["s", "m", "l"], ordered=True)), "m"),
]


@pytest.mark.parametrize(("x", "expected"), CASES, ids=lambda value: type(value).__name__)
def test_the_median_comes_back_exactly_in_its_own_kind(x, expected):
    before = repr(x)
    # Ties make the middle record the only best answer, whatever its prior.
    for answer in (
        inlier.median(x, epsilon=EXACT),
        inlier.interior_point(x, epsilon=EXACT),
        inlier.quantile(x, 0.5, epsilon=EXACT, neighbors="replace"),
    ):
        assert (type(answer), answer, str(answer)) == (type(expected), expected, str(expected))
    assert repr(x) == before


@pytest.mark.parametrize(
    ("x", "expected"),
    [case for case in CASES if hasattr(case[0], "__array__")],
    ids=lambda v: type(v).__name__,
)
def test_noise_and_empty_columns_keep_the_kind(x, expected, seed):
    seed(0)
    if getattr(x, "dtype", None) != np.dtype(object):
        assert {type(answer) for answer in inlier.quantile(x[:0], [0, 0.5, 1], epsilon=1)} == {type(expected)}
    assert {type(answer) for answer in inlier.quantile(x, [0, 0.5, 1], epsilon=1e-3)} == {type(expected)}


@pytest.mark.parametrize("make", [np.array, np.ma.array, pd.Series, pl.Series, pa.array, list, pd.array])
@pytest.mark.parametrize("size", [50, 120_000])
def test_the_input_is_never_changed(make, size):
    values = np.random.default_rng(0).normal(size=size)
    x = make(values.copy())
    inlier.quantile(x, [0.1, 0.5, 0.9], epsilon=1)
    inlier.median(x, epsilon=1, lower=0)
    assert np.array_equal(np.asarray(x), values)


@pytest.mark.parametrize(
    ("x", "kind", "expected"),
    [
        ([10**9999 + 1, 10**9999 + 2, 7], "integer", 10**9999 + 1),
        ([10**10_500] * 3, "integer", 10**10_000 - 1),
        ([1, "2", 3.0, 1.5, "refused", object(), [4]], "integer", 2),
        ([1, "2.5", Fraction(7, 2), "refused", 1j, date(2024, 1, 1), "9" * 5000], "number", 2.5),
        ([0.1, "0.2", 1], "decimal", Decimal("0.2")),
        (["2024-01-31", "2023-02-30", "0000-00-00", 5], "date", date(2024, 1, 31)),
        ([TIMES[0], "soon"], "datetime", TIMES[0].replace(tzinfo=UTC)),
        (["PT1H30M", 5], "duration", timedelta(minutes=90)),
        (["10", "9", "8", 7], "text", "8"),
        (np.array([1, 2, 3]), "number", 2.0),
        (np.array([1.0, 2.0, 2.5, 3.0]), "integer", 2),
        (pl.Series(["1.50", "x", "2.50", "1"]), "decimal", Decimal("1.5")),
        (pd.Series(ZONED), "date", date(2024, 1, 1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_declared_kind_converts_each_cell_alone(x, kind, expected):
    answer = inlier.median(x, epsilon=EXACT, kind=kind)
    assert type(answer) is type(expected)
    assert (answer == expected) is True


@pytest.mark.parametrize(
    ("x", "hints", "expected"),
    [
        ([1, 2, 3], {"lower": 10}, 10.0),
        ([1, 2, float("inf")] * 3, {"upper": 0.1}, 0.1),
        (np.array([1, 2, 3]), {"lower": 4.5, "upper": float("inf")}, 5),
        (np.array([1, 2, 3], dtype=np.uint8), {"lower": -500, "upper": 0.9}, 0),
        (np.array([1, 2], dtype=np.float32), {"upper": 0.1}, np.float32(0.1)),
        (np.array([1, 2], dtype=np.float16), {"upper": 0.10003}, np.float16(0.1)),
        ([1.0], {"lower": 2**53 + 1}, 2.0**53 + 2),
        (pl.Series(MONEY), {"upper": "-5.001"}, Decimal("-5.01")),
        ([Decimal(-1)], {"lower": Decimal("1e-2000")}, Decimal("1e-999")),
        (DAYS, {"upper": "2000-01-01"}, date(2000, 1, 1)),
        (pl.Series(ZONED), {"lower": "2030-01-01T08:00"}, datetime(2030, 1, 1, 8, tzinfo=TOKYO)),
        (pl.Series(ZONED), {"lower": np.datetime64("2030-01-01T08")}, datetime(2030, 1, 1, 8, tzinfo=TOKYO)),
        (
            pa.DictionaryArray.from_arrays(pa.array([0], pa.int8()), pa.array(range(200)), ordered=True),
            {"lower": 150},
            150,
        ),
        (SPANS, {"lower": timedelta(hours=1)}, timedelta(hours=1)),
        (WORDS, {"upper": "m"}, "m"),
        (pl.Series(["s"], dtype=pl.Enum(["s", "m", "l"])), {"lower": "m"}, "m"),
    ],
)
def test_values_are_clamped_to_the_hints(x, hints, expected):
    assert inlier.median(x, epsilon=EXACT, **hints) == expected


@pytest.mark.parametrize(("lower", "upper"), [(0.3, 0.31), (-5, 5), (7, 7)])
def test_answers_stay_within_the_hints_on_no_data(lower, upper, seed):
    seed(0)
    for _ in range(20):
        answers = inlier.quantile([], [0, 0.5, 1], epsilon=1, lower=lower, upper=upper)
        assert lower <= min(answers) and max(answers) <= upper


def test_quantiles_come_in_the_order_asked_and_never_cross(seed):
    seed(0)
    for size in (0, 3, 500):
        high, low, middle, again = inlier.quantile(range(size), np.array([0.9, 0.1, 0.5, 0.1]), epsilon=0.5)
        assert low == again <= middle <= high
    assert inlier.quantile(range(101), [Fraction(1, 3)], epsilon=EXACT) == [33.0]
    assert inlier.quantile(range(101), (0, 1), epsilon=EXACT) == [0.0, 100.0]


def test_one_listed_quantile_is_the_median(seed):
    x = np.random.default_rng(0).normal(size=300)
    seed(4)
    listed = inlier.quantile(x, [0.5], epsilon=1)
    seed(4)
    assert listed == [inlier.median(x, epsilon=1)]


def test_the_callers_decimal_context_changes_nothing():
    with decimal.localcontext(decimal.Context(prec=2, traps=list(decimal.Context().flags))):
        assert inlier.median([MONEY[2]], epsilon=EXACT, lower=0.5) == MONEY[2]
        assert inlier.median(pa.array(MONEY[2:]), epsilon=EXACT) == MONEY[2]
        assert inlier.median(np.float32([0.123]), epsilon=EXACT) == np.float32(0.123)


class Unreadable(list):
    def __iter__(self):
        raise AssertionError("the values were read")


@pytest.mark.parametrize(
    ("options", "error", "advice"),
    [
        *(
            ({"epsilon": bad}, ValueError, "epsilon must")
            for bad in (0, -1, np.nan, np.inf, "x", "1e999999999")
        ),
        *(({"epsilon": bad}, TypeError, "epsilon must") for bad in (None, True, [1])),
        *(({"delta": bad}, ValueError, "delta must") for bad in (1, -1e-9, np.nan)),
        *(({"q": bad}, ValueError, "q ") for bad in (1.5, -0.1, np.nan, [], [0.5, 50])),
        ({"neighbors": "swap"}, ValueError, "'add-remove' or 'replace'"),
        ({"kind": "float"}, ValueError, "number, integer"),
        ({"kind": "category"}, ValueError, "number, integer"),
        ({"lower": 2, "upper": 1}, ValueError, "swap"),
        ({"lower": 0.2, "upper": 0.8, "kind": "integer"}, ValueError, "widen"),
        ({"lower": np.nan}, ValueError, "lower must be a number"),
        ({"upper": DAYS[0]}, TypeError, "upper must be a number"),
        ({"budget": 5}, TypeError, "inlier.Budget"),
    ],
)
def test_nonsense_is_refused_before_a_value_is_read_or_a_budget_charged(options, error, advice):
    budget = inlier.Budget(epsilon=1)
    with pytest.raises(error, match=advice):
        inlier.quantile(
            Unreadable(), **{"q": 0.5, "epsilon": 1, "kind": "number", "budget": budget, **options}
        )
    assert budget.spent == (0, 0)


@pytest.mark.parametrize(
    ("x", "advice"),
    [
        (np.array([1j]), "no order"),
        (pd.Series(["a"], dtype="category"), "no order"),
        (pl.Series([[1]]), "order"),
        (pa.array([[1]]), "no order"),
        (np.array([1], dtype="m8[M]"), "no fixed length"),
        (pd.DataFrame({"a": [1]}), "protect"),
        ("123", "must be a list"),
        (None, "must be a list"),
        ([1, "refused"], "kind="),
        ([DAYS[0], TIMES[0]], "kind="),
        ([TIMES[0], ZONED[0]], "kind="),
    ],
)
def test_what_has_no_order_is_a_type_error(x, advice):
    with pytest.raises(TypeError, match=advice):
        inlier.median(x, epsilon=1)


@pytest.mark.parametrize("make", [lambda x: x, pl.Series, lambda x: x.to_pandas()])
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
@pytest.mark.parametrize("ticks", [2**63 - 1, 1 - 2**63])
def test_the_last_nanosecond_has_a_local_time(make, zone, ticks):
    x = make(pa.array([ticks], pa.timestamp("ns", zone)))
    answer = inlier.median(x, epsilon=EXACT)
    assert abs(answer.value - ticks) == 86_400 * 10**9
    assert inlier.median(x, epsilon=EXACT, kind="date") == answer.date()


@pytest.mark.parametrize("zone", ["Mars/Olympus", "+99:00"])
@pytest.mark.parametrize("kind", [None, "date"])
@pytest.mark.parametrize("ticks", [[], [0]])
def test_an_unknown_zone_is_refused_whatever_the_records(zone, kind, ticks):
    budget = inlier.Budget(epsilon=1)
    with pytest.raises(ValueError, match="time zone"):
        inlier.median(pa.array(ticks, pa.timestamp("s", zone)), epsilon=1, kind=kind, budget=budget)
    assert budget.spent == (0, 0)


NOT_UTF8 = pa.array([b"7", b"7", b"\xff", b"7"]).view(pa.string())


@pytest.mark.parametrize(
    "x",
    [
        NOT_UTF8,
        NOT_UTF8.dictionary_encode(),
        pd.Series(pd.arrays.ArrowStringArray(NOT_UTF8)),
        np.array([55, 55, 0x110000, 55], dtype="<u4").view("<U1"),
        np.array([55, 55, 0x110000, 55], dtype=">u4").view(">U1"),
    ],
    ids=range(5),
)
def test_a_cell_that_is_not_unicode_raises_nothing(x):
    assert inlier.median(x, epsilon=EXACT) == "7"
    assert inlier.median(x, epsilon=EXACT, kind="number") == 7


def test_a_key_is_spelled_briefly_whatever_its_size():
    assert (
        canonical_key(Decimal("10e999999999999"))
        == canonical_key(Decimal("1e1000000000000"))
        == "1e+1000000000000"
    )
    assert canonical_key(Decimal("-Infinity")) == canonical_key(-np.inf) == "-inf"


def test_a_matrix_and_a_conflicting_kind_are_refused():
    with pytest.raises(ValueError, match="2 dimensions"):
        inlier.median(np.zeros((3, 3)), epsilon=1)
    with pytest.raises(TypeError, match="cannot be read as date"):
        inlier.median(np.zeros(3), epsilon=1, kind="date")


def test_a_large_delta_draws_a_warning():
    with pytest.warns(UserWarning, match="delta"):
        inlier.median([1], epsilon=1, delta=0.001)


def test_a_budget_is_charged_whole_or_not_at_all():
    budget = inlier.Budget(epsilon=0.3)
    with pytest.raises(inlier.BudgetExceeded):
        inlier.quantile([1], [0.25, 0.5, 0.75], epsilon=0.9, budget=budget)
    for x in ([1], [], [None]):
        inlier.median(x, epsilon=0.1, budget=copy.deepcopy(budget))
    assert budget.remaining == (0, 0)


def test_a_median_of_a_list_loads_no_table_library():
    script = "import sys, inlier; assert 'numpy' not in sys.modules\n"
    script += "inlier.median([1], epsilon=1); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert not {"polars", "pandas", "pyarrow", "rich", "typer"} & set(loaded.split())


def test_a_narrow_float_widened_by_python_is_a_hint_for_itself():
    hint = float(np.float32(0.1))
    assert inlier.median(np.ones(3, np.float32), epsilon=1, lower=hint, upper=hint) == np.float32(0.1)


def test_a_null_category_is_refused():
    column = pa.DictionaryArray.from_arrays([0, 0], ["low", None], ordered=True)
    with pytest.raises(TypeError, match="categories is null"):
        inlier.median(column, epsilon=1)


def test_one_string_repeated_in_a_list_is_encoded_once():
    codes = cell_codes(["long" * 1000] * 3, ValueType("text"))
    assert [id(code) for code in codes] == [id(codes[0])] * 3
