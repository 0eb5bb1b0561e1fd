"""Elementwise arithmetic and the exponential, on scalars or `Lanes`."""

import math
from collections.abc import Sequence

from ..backend.lanes import Value, elementwise

# Adding this rounds a double to a whole number, which then sits in the low bits.
ROUNDER = 1.5 * 2.0**52
# ln 2 in two parts; the first has so few bits that its product with a whole number is exact.
LN2_HIGH = 0.6931471803691238
LN2_LOW = 1.9082149292705877e-10
# (exp(r) − 1 − r) / r² on |r| ≤ ln(2)/2, by Chebyshev interpolation; highest power first.
EXP_TERMS = (
    2.510038549551032e-08,
    2.7620088445409746e-07,
    2.7557268459997064e-06,
    2.4801521295954376e-05,
    0.00019841269863053618,
    0.0013888888917213717,
    0.008333333333330062,
    0.04166666666662413,
    0.16666666666666669,
    0.5000000000000001,
)


@elementwise
def fma(a: Value, b: Value, c: Value) -> Value:
    """a b + c."""
    return a.fma(b, c)


@elementwise
def absolute(x: Value) -> Value:
    return x.llvm("fabs")


@elementwise
def sqrt(x: Value) -> Value:
    return x.llvm("sqrt")


@elementwise
def minimum(a: Value, b: Value) -> Value:
    """`b` if either is NaN."""
    return a.where(a.compare("<", b), b)


@elementwise
def maximum(a: Value, b: Value) -> Value:
    """`b` if either is NaN."""
    return a.where(a.compare(">", b), b)


@elementwise
def if_less(a: Value, b: Value, then: Value, otherwise: Value) -> Value:
    return then.where(a.compare("<", b), otherwise)


@elementwise
def if_equal(a: Value, b: Value, then: Value, otherwise: Value) -> Value:
    return then.where(a.compare("==", b), otherwise)


def polynomial(x: Value, terms: Sequence[float]) -> Value:
    """Horner's rule, highest power first."""
    result = x.constant(terms[0])
    for term in terms[1:]:
        result = result.fma(x, term)
    return result


def polynomial_in_pairs(x: Value, terms: Sequence[float]) -> Value:
    """Estrin's scheme, whose chain of dependent steps grows only as the logarithm of the degree."""
    sums = [x.constant(term) for term in reversed(terms)]
    while len(sums) > 1:
        sums = [sums[k + 1].fma(x, sums[k]) if k + 1 < len(sums) else sums[k] for k in range(0, len(sums), 2)]
        x = x * x
    return sums[0]


@elementwise
def exp_in_range(x: Value) -> Value:
    """exp(x) within 1 ULP for |x| ≤ 708, and nonsense beyond: the caller must discard that."""
    rounded = x.fma(1 / math.log(2), ROUNDER)
    doublings = rounded - ROUNDER
    rest = doublings.fma(-LN2_LOW, doublings.fma(-LN2_HIGH, x))
    return (polynomial(rest, (*EXP_TERMS, 1.0, 1.0)).bits() + (rounded.bits() << 52)).bits()
