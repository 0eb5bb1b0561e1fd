import mpmath
import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsurrogate._compiled.backend.lanes import WIDTH, load_some, store_some
from fastsurrogate._compiled.kernel.kernels import halved
from fastsurrogate._compiled.simd.maths import exp_in_range


@numba.njit
def both_exponentials(x, halves, exponentials):
    for first in range(0, len(x), WIDTH):
        lanes = load_some(x, first, len(x) - first)
        store_some(halves, first, len(x) - first, halved(lanes))
        store_some(exponentials, first, len(x) - first, exp_in_range(lanes - 200.0))


@given(st.lists(st.integers(0, 400 * 2**30).map(lambda whole: whole / 2**30), min_size=1, max_size=70))
def test_exponentials_are_within_a_few_ulp(values):
    x = np.array(values)
    halves, exponentials = np.full((2, len(x) + 1), -1.0)
    both_exponentials(x, halves, exponentials)
    with mpmath.workdps(30):
        np.testing.assert_array_max_ulp(halves[:-1], np.array([float(mpmath.power(2, -one)) for one in values]), 4)
        np.testing.assert_array_max_ulp(exponentials[:-1], np.array([float(mpmath.exp(one)) for one in x - 200]), 1)
    assert halves[-1] == exponentials[-1] == -1
