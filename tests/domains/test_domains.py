"""Every value has mass, spans keep order, and decoding undoes them."""

import math
from decimal import Decimal
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inlier._domains.numbers import FloatDomain, nearest_float
from inlier._domains.pieces import Bands, Grids, without_trailing_zeros
from inlier._domains.scalars import canonical_decimal, from_code, to_code, to_json_value
from inlier._domains.space import space_for
from inlier._domains.value_type import ValueType

TYPES = [
    *(ValueType("number", bits=bits) for bits in (16, 32, 64)),
    *(ValueType("integer", bits=bits, signed=signed) for bits in (8, 64) for signed in (True, False)),
    ValueType("integer", bits=128),
    ValueType("integer"),
    ValueType("decimal"),
    ValueType("decimal", precision=38, scale=4),
    ValueType("date"),
    ValueType("time"),
    *(ValueType(kind, unit=unit) for kind in ("datetime", "duration") for unit in ("s", "ms", "us", "ns")),
    ValueType("datetime", zone="Asia/Kathmandu"),
    ValueType("category", categories=("low", "middle", "high")),
]
every_type = pytest.mark.parametrize("value_type", TYPES, ids=lambda t: f"{t.kind}-{t.bits or t.unit}")


def codes(value_type):
    if value_type.kind == "number":
        return st.floats(width=value_type.bits, allow_nan=False).map(lambda x: x + 0.0)
    if value_type == ValueType("decimal"):
        spelled = st.tuples(st.integers(-(10**55), 10**55), st.integers(-1100, 1100))
        return spelled.map(lambda parts: canonical_decimal(Decimal(f"{parts[0]}e{parts[1]}")))
    least, greatest = value_type.limits()
    # As recipes, since Hypothesis cannot print an integer of 10,000 digits.
    size = st.integers(0, math.ceil(greatest.bit_length() * 0.302))
    recipe = st.tuples(st.integers(-(10**22), 10**22), size, size, st.integers(-2, 2))
    return recipe.map(lambda r: min(max(r[0] * 10 ** r[1] // 10 ** r[2] + r[3], least), greatest))


@every_type
@settings(max_examples=40)
@given(data=st.data())
def test_spans_keep_order_and_round_trip(value_type, data):
    domain = space_for(value_type).domain
    drawn = data.draw(st.lists(codes(value_type), min_size=1, max_size=5).map(lambda found: lambda: found))()
    ordered = sorted({*drawn, *(value_type.limits() or (-math.inf, math.inf))})
    spans = [domain.span(code) for code in ordered]
    assert spans[0][0] >= 0 and spans[-1][1] <= domain.size
    assert all(one[1] <= other[0] for one, other in pairwise(spans))
    for code, (start, end) in zip(ordered, spans, strict=True):
        assert end - start >= 2**32
        assert domain.decode(start) == domain.decode(end - 1) == code


@every_type
@settings(max_examples=30)
@given(shares=st.lists(st.integers(0, 2**200), min_size=1, max_size=4), step=st.integers(1, 2**40))
def test_every_position_decodes_in_order_to_a_valid_value(value_type, shares, step):
    domain = space_for(value_type).domain
    positions = {0, domain.size - 1, *((domain.size - 1) * share >> 200 for share in shares)}
    positions = sorted(positions | {max(position - step, 0) for position in positions})
    decoded = [domain.decode(position) for position in positions]
    assert decoded == sorted(decoded)
    for code in decoded:
        assert to_code(to_json_value(code, value_type), value_type) == code
        if value_type.unit != "ns":
            assert to_code(from_code(code, value_type), value_type) == code


@pytest.mark.parametrize(
    "value_type",
    [ValueType("integer", bits=8), ValueType("decimal", precision=3, scale=1)],
)
def test_integer_masses_sum_exactly(value_type):
    domain, (least, greatest) = space_for(value_type).domain, value_type.limits()
    assert sum(end - start for start, end in map(domain.span, range(least, greatest + 1))) == domain.size


@given(
    shape=st.lists(st.tuples(st.integers(2, 4), st.integers(1, 9)), min_size=1, max_size=4),
    least=st.integers(0, 1),
    band_weights=st.lists(st.integers(1, 5), min_size=1, max_size=3),
)
def test_masses_of_every_layout_are_the_stated_mixture_and_sum_exactly(shape, least, band_weights):
    radices, weights = zip(*shape, strict=True)
    grids = Grids(radices, weights, least)
    bands = Bands(band_weights, lambda _: grids, grids.size)
    reached = 0
    for band, full in product(range(len(band_weights)), product(*map(range, radices))):
        if full[0] < least:
            continue
        digits = without_trailing_zeros(list(full))
        start, end = bands.span(band, digits)
        assert start == reached
        reached = end
        points = [(radices[0] - least) * math.prod(radices[1 : k + 1]) for k in range(len(radices))]
        share = sum(weights[k] / points[k] for k in range(len(digits) - 1, len(radices))) / sum(weights)
        assert (end - start) / bands.size == pytest.approx(share * band_weights[band] / sum(band_weights))
    assert reached == bands.size


def test_every_half_precision_float_has_its_own_span():
    values = np.arange(2**15, dtype=np.uint16).view(np.float16)
    domain = FloatDomain(16)
    spans = [domain.span(value) for value in values[~np.isnan(values)].tolist()]
    assert all(start < end for start, end in spans)
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


def test_single_precision_is_not_rounded_twice():
    # Through float64, this decimal lands halfway between two float32 values and goes to the wrong one.
    assert np.float32(nearest_float(Decimal("7.038531e-26"), 32)).view(np.uint32) == 0x15AE43FD


@pytest.mark.parametrize(
    ("value_type", "rarest"),
    [
        (ValueType("number"), [-2.2250738585072014e-308, -1.7976931348623157e308]),
        (ValueType("integer", bits=64), [-(2**63) + 1]),
    ],
)
def test_128_records_are_proved_enough_for_the_rarest_values(value_type, rarest):
    domain = space_for(value_type).domain
    prior = min(end - start for start, end in map(domain.span, rarest)) / domain.size
    assert 2 * math.log(0.9 / (0.1 * prior)) <= 120
