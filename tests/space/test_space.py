import numpy as np
import pandas as pd
import pytest

from fastsurrogate.space.space import Space

PARTS = ("a", "b", "c")


def sample(count=600, **given):
    space = Space.of(**given)
    codes = space.sample(count, np.random.default_rng(0))
    assert space.contains(codes).all()
    return space.table(codes)


def test_a_sample_keeps_to_ranges_steps_levels_and_limits():
    factors = {"T": (160, 200, 5), "x": (0.001, 10), "tool": ["B", "A"], "n": [1, 2, 4]}
    table = sample(factors=factors, limits=["T + 10*n <= 200", "x <= n"], logs=["x"])
    assert set(table["T"]) == set(range(160, 191, 5))
    assert (set(table.tool), set(table.n)) == ({"A", "B"}, {1, 2, 4})
    assert table.eval("T + 10*n <= 200 and x <= n").all()
    assert 0.02 < table.x.median() < 0.08


def test_recipes_are_spread_evenly():
    table = sample(4000, factors=dict.fromkeys(PARTS, (0, 1)), mixture={PARTS: 1})
    np.testing.assert_allclose(table.sum(axis=1), 1, rtol=1e-14)
    np.testing.assert_allclose((table > 0.5).mean(), 0.25, atol=0.025)


def test_a_total_is_met_on_unlike_steps():
    table = sample(factors={"a": (10, 60, 5), "b": (0, 30, 2), "c": (20, 70, 2)}, mixture={PARTS: 100})
    assert (table.sum(axis=1) == 100).all()
    assert set(table.a) == set(range(10, 61, 10))


def test_a_small_corner_is_found():
    names = list("abcdefghij")
    table = sample(factors=dict.fromkeys(names, (0, 1)), limits=" + ".join(names) + " <= 1")
    assert len(table.drop_duplicates()) > 300
    np.testing.assert_allclose(table.mean(), 1 / 11, atol=0.04)


def test_snapping_and_the_unit_cube():
    space = Space.of({"a": (0, 100, 5), "b": (0, 100), "c": (0, 100), "x": (1, 100)}, mixture={PARTS: 100}, logs=["x"])
    codes = space.factors.codes(pd.DataFrame({"a": [33, 40], "b": [33, 40], "c": [33, 20], "x": [200, 10]}))
    assert space.contains(codes).tolist() == [False, True]
    np.testing.assert_allclose(space.snap(codes).T, [[35, 32.5, 32.5, 100], [40, 40, 20, 10]])
    assert space.to_unit(codes)[3, 1] == pytest.approx(0.5)
    np.testing.assert_allclose(space.from_unit(space.to_unit(codes))[:, 1], codes[:, 1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mixture": {PARTS: 4}}, "total of 4, but their bounds add up to at most 3"),
        ({"mixture": {("a", "z"): 1}}, "'z' is not an input"),
        ({"mixture": {("a", "tool"): 1}}, "numeric"),
        ({"mixture": {("a", "b"): 1, ("b", "c"): 1}}, "'b' cannot be part of two"),
        ({"limits": "a + z <= 1"}, "names 'z'"),
        ({"limits": "tool <= 1"}, "categorical"),
        ({"limits": "a + b >= 3"}, r"no setting .* 'a \+ b >= 3'"),
        ({"logs": ["a"]}, "positive range"),
    ],
)
def test_impossible_spaces_name_the_cause(given, message):
    with pytest.raises(ValueError, match=message):
        sample(5, factors=dict.fromkeys(PARTS, (0, 1)) | {"tool": ["x", "y"]}, **given)
