"""exp, log, sin, cos and tanh of any double, on scalars or `Lanes`, within 3 ULP.

Each reduces its argument to a short interval and sums a series there. Zeros, infinities and NaN give what C gives.
"""

import math
from fractions import Fraction

from ..backend.lanes import Value, elementwise
from .maths import EXP_TERMS, LN2_HIGH, LN2_LOW, ROUNDER, polynomial

_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494")
_SIGN_BIT = -(1 << 63)
_ONE_BITS = 0x3FF << 52
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_ROUNDER_BITS = 0x4338 << 48
_SMALLEST_NORMAL = 2.0**-1022
# Up to here, the number of half turns has so few bits that its product with each part of π is exact.
_LARGEST_ANGLE = 1e6

# (sin(r) − r) / r³ in r², and (2 atanh(s) − 2s) / s³ in s²; highest power first.
_SINE_TERMS = [(-1) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1)]
_LOG_TERMS = [2 / (2 * k + 1) for k in range(10, 0, -1)]


def _parts_of_pi() -> list[float]:
    parts: list[float] = []
    for places in (30, 62, 94):
        parts.append(math.floor((_PI - sum(map(Fraction, parts))) * 2**places) / 2**places)
    return [*parts, float(_PI - sum(map(Fraction, parts)))]


def _clamp(x: Value, low: float, high: float) -> Value:
    """NaN stays NaN."""
    x = x.constant(low).where(x.compare("<", low), x)
    return x.constant(high).where(x.compare(">", high), x)


def _in_doublings(x: Value) -> tuple[Value, Value]:
    """The integer k and the rest r in x = k ln 2 + r."""
    rounded = x.fma(1 / math.log(2), ROUNDER)
    doublings = rounded - ROUNDER
    return rounded.bits() - _ROUNDER_BITS, doublings.fma(-LN2_LOW, doublings.fma(-LN2_HIGH, x))


def _two_to(power: Value) -> Value:
    return ((power << 52) + _ONE_BITS).bits()


@elementwise
def exp(x: Value) -> Value:
    doublings, rest = _in_doublings(_clamp(x, -746.0, 710.0))
    half = doublings >> 1  # Two factors reach both overflow and the subnormal numbers.
    return polynomial(rest, (*EXP_TERMS, 1.0, 1.0)) * _two_to(half) * _two_to(doublings - half)


@elementwise
def tanh(x: Value) -> Value:
    """e / (e + 2) with e = exp(2|x|) − 1, which is summed without the 1 so that small arguments keep their digits."""
    doublings, rest = _in_doublings(_clamp(x.llvm("fabs") * 2.0, 0.0, 40.0))
    scale = _two_to(doublings)
    grown = (rest * rest).fma(polynomial(rest, EXP_TERMS), rest).fma(scale, scale - 1.0)
    return (grown / (grown + 2.0)).llvm("copysign", x)


@elementwise
def log(x: Value) -> Value:
    """k ln 2 + 2 atanh(f / (2 + f)), where x = 2ᵏ (1 + f) and 1 + f is within a factor √2 of 1."""
    subnormal = x.compare("<", _SMALLEST_NORMAL)
    bits = (x * 2.0**54).where(subnormal, x).bits()
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    f = (bits - (exponent << 52)).bits() - 1.0
    k = (exponent + _ROUNDER_BITS).bits() - x.constant(ROUNDER + 54).where(subnormal, ROUNDER)
    s = f / (f + 2.0)
    correction = s * (s * s).fma(polynomial(s * s, _LOG_TERMS), -f)
    result = k.fma(LN2_HIGH, f + k.fma(LN2_LOW, correction)).where(x.compare("<", math.inf), x)
    return result.where(x.compare(">", 0.0), x.constant(-math.inf).where(x.compare("==", 0.0), math.nan))


def _sine_after(x: Value, half_turns: Value, flip: Value) -> Value:
    """sin(x − π half_turns), negated where the last bit of `flip` is set."""
    for part in _parts_of_pi():
        x = half_turns.fma(-part, x)
    sine = (x * x * x).fma(polynomial(x * x, _SINE_TERMS), x)
    return (sine.bits() ^ (flip.bits() << 63)).bits()


def _mend_large_angles(name: str, x: Value, result: Value) -> Value:
    """Leave large angles, which are rare, to the C library and its many more digits of π."""
    return result.unless(x.llvm("fabs").compare(">", _LARGEST_ANGLE), lambda: x.llvm(name))


@elementwise
def sin(x: Value) -> Value:
    size = x.llvm("fabs")
    rounded = size.fma(1 / math.pi, ROUNDER)
    sine = _sine_after(size, rounded - ROUNDER, rounded)
    return _mend_large_angles("sin", x, (sine.bits() ^ (x.bits() & _SIGN_BIT)).bits())


@elementwise
def cos(x: Value) -> Value:
    rounded = x.fma(1 / math.pi, 0.5) + ROUNDER
    return _mend_large_angles("cos", x, _sine_after(x, rounded - ROUNDER - 0.5, rounded))


@elementwise
def power(base: Value, exponent: Value) -> Value:
    """By the C library, one lane at a time, except that NaN in either argument always gives NaN."""
    known = base.compare("==", base) & exponent.compare("==", exponent)
    return base.llvm("pow", exponent).where(known, math.nan)
