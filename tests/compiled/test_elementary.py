import numpy as np
import pytest

from fastsurrogate._trees import apply, variable

ULP = {"exp": 1, "log": 1, "sin": 3, "cos": 3, "tanh": 3}
# Where a long double is a double, the oracle has an error of its own.
ORACLE_ULP = 0 if np.finfo(np.longdouble).eps < 1e-18 else 1


def ours(name, x):
    return apply(name, variable(0)).evaluate(x[None])


def arguments():
    random = np.random.default_rng(0)
    magnitudes = np.concatenate([10 ** random.uniform(-323, 308, 20_000), 10 ** random.uniform(-3, 7, 40_000)])
    quarter_turns = random.integers(1, 636_000, 20_000) * (np.pi / 2)
    near_one = 1 + random.normal(size=10_000) * 10 ** random.uniform(-16, -1, 10_000)
    positive = np.concatenate([magnitudes, quarter_turns, near_one, random.uniform(700, 750, 10_000)])
    return random.permutation(np.concatenate([positive, -positive]))


@pytest.mark.parametrize("name", ULP)
@np.errstate(all="ignore")
def test_error_in_ulp_over_the_whole_range(name):
    x = arguments()
    found, exact = ours(name, x), getattr(np, name)(x.astype(np.longdouble))
    rounded = exact.astype(np.float64)
    finite = np.isfinite(rounded)
    errors = np.abs(found - exact)[finite] / np.spacing(np.abs(rounded[finite]))
    assert errors.max() <= ULP[name] + ORACLE_ULP
    np.testing.assert_array_equal(found[~finite], rounded[~finite])


@pytest.mark.parametrize("name", ULP)
@np.errstate(all="ignore")
def test_zeros_infinities_and_nan_follow_c(name):
    x = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan])
    found, expected = ours(name, x), getattr(np, name)(x)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found)[expected == 0], np.signbit(expected)[expected == 0])


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_a_huge_angle_leaves_its_neighbours_unchanged(name):
    x = np.linspace(-9, 9, 64)
    mixed = np.where(np.arange(64) % 5, x, 1e22)
    np.testing.assert_array_equal(ours(name, mixed)[mixed == x], ours(name, x)[mixed == x])
