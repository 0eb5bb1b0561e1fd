import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import designs as reference

from fastsurrogate._compiled.backend.lanes import WIDTH
from fastsurrogate._compiled.designs import spreading
from fastsurrogate._compiled.designs.exchange import exchange
from fastsurrogate._compiled.designs.standard_errors import standard_errors
from fastsurrogate.designs.dial import Dial
from fastsurrogate.designs.moves import moves_in
from fastsurrogate.designs.polynomial import PlannedModel
from fastsurrogate.space.space import Space

SEEDS = st.integers(0, 999)
SPACES = [
    Space.of({"a": (0, 1), "tool": ["A", "B", "C"], "b": [1, 2, 5], "fixed": 3}),
    Space.of({"a": (0, 1), "b": (-3, 5)}, ["a + b / 8 <= 1.3", "sqrt(a) * b > -2"]),
    Space.of({"a": (0, 1, 0.1), "b": (0, 0.8, 0.2), "c": (0, 1, 0.1), "T": (1, 2)}, mixture={("a", "b", "c"): 1}),
    Space.of({"a": (0, 1), "b": (0.13, 0.8), "c": (0, 1)}, "a >= 0.1", {("a", "b", "c"): 1}),
]


@pytest.mark.parametrize("space", SPACES)
@settings(max_examples=2)
@given(seed=SEEDS)
def test_a_sweep_of_exchanges(space, seed):
    random = np.random.default_rng(seed)
    sample = space.sample(400, random)
    model, moves = PlannedModel(space, sample, 2), moves_in(space, Dial(space, sample), 2)
    points, size = sample.T[: model.size + 12].copy(), model.size

    def forms_of(points):
        inverse = np.linalg.inv((terms := model.coded(points.T)) @ terms.T + model.moments)
        return np.pad([inverse, inverse @ model.moments @ inverse], ((0, 0), (0, 0), (0, -size % WIDTH)))

    def variance(points):
        return np.vdot(forms_of(points)[0, :, :size], model.moments)

    lines = [(own, partner, moves.values[start:stop]) for own, partner, start, stop in moves.lines]
    expected = reference.exchange(points, lines, lambda point: space.contains(point[:, None])[0], variance, 1e-9)
    exchange(model.packed, moves, forms := forms_of(points), points, np.zeros(1), np.zeros(3), 1e-9)
    np.testing.assert_allclose(points, expected, atol=1e-12)
    np.testing.assert_allclose(forms, forms_of(points), atol=1e-8)


@settings(max_examples=10)
@given(st.integers(1, 6), st.sampled_from([3, 8, 33, 70]), SEEDS)
def test_swaps_keep_count_of_the_spread(inputs, runs, seed):
    random = np.random.default_rng(seed)
    points, scores = random.uniform(-0.5, 0.5, (inputs, runs)), np.empty(2)
    before = points.copy()

    def expected():
        return [reference.discrepancy(points.T), reference.crowding(points.T, 0.3, spreading.SOFTNESS)]

    spreading.measure(points, 0.3, scores)
    np.testing.assert_allclose(scores, first := expected(), 1e-9)
    spreading.try_swaps(points, random.integers((inputs, runs, runs), size=(50, 3)), np.zeros(50), 0.3, 0.0, scores)
    np.testing.assert_allclose(scores, expected(), 1e-6, 1e-12 * first[1])
    np.testing.assert_array_equal(np.sort(points), np.sort(before))
    assert scores[spreading.DISCREPANCY] <= first[0] * (1 + 1e-9)


@settings(max_examples=10)
@given(st.integers(1, 9), st.integers(1, 7), st.sampled_from([0, 1, 31, 65]), SEEDS)
def test_standard_errors(terms, rows, points, seed):
    random = np.random.default_rng(seed)
    leaves = np.column_stack([random.integers((3, 2, 2), size=(4, 3)), random.normal(size=(4, 2))])
    (first, second), lengths = random.integers(4, size=(2, terms)), random.integers(terms + 1, size=rows)
    root = random.normal(size=(rows, terms)) * (np.arange(terms) < lengths[:, None])
    codes, out = random.integers(3, size=(3, points)).astype(float), np.empty(points)
    standard_errors(leaves, first, second, root, lengths, 0.5, 2.0, codes, out)
    np.testing.assert_allclose(out, 2 * reference.standard_errors(leaves, first, second, root, 0.5, codes))
