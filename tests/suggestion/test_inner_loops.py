import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.improvement import expected_gain
from scipy import special, stats

from fastsurrogate._compiled.suggestion.improvement import log_improvement, undominated_boxes
from fastsurrogate.suggestion.maximizing import SCATTERED, explore

NO_LIMITS = np.empty((0, 2))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(0, 3))
def test_the_score_is_the_expected_hypervolume_improvement(seed, objectives, points):
    random = np.random.default_rng(seed)
    front, reference = random.random((points, objectives)), np.full(objectives, 1.2)
    location, scale = random.normal(0.3, 0.4, (objectives, 35)), random.uniform(0.2, 1, (objectives, 35))
    folded, knots = random.integers(2, size=objectives), np.column_stack([np.sort(front.T), reference])
    boxes = undominated_boxes(front.argsort(axis=0).argsort(axis=0) + 1, points + 1, 1000)
    log_improvement(location, scale, knots.copy(), np.ones(knots.shape), folded, boxes, NO_LIMITS, got := np.empty(35))
    assert np.exp(got[-1]) == pytest.approx(expected_gain(location[:, -1], scale[:, -1], front, reference, folded))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(0, 6))
def test_boxes_cover_each_undominated_cell_once(seed, objectives, points):
    front = np.random.default_rng(seed).integers(1, 5, (points, objectives))
    boxes = undominated_boxes(front, 5, 1000)
    cells = np.array(list(itertools.product(range(5), repeat=objectives)))[:, None]
    covers = ((boxes[:, 0] <= cells) & (cells < boxes[:, 1])).all(axis=2).sum(axis=1)
    assert np.array_equal(covers, ~(front <= cells).all(axis=2).any(axis=1))
    assert len(undominated_boxes(front, 5, 2)) <= 2


def test_probabilities_and_gains_keep_their_order_far_in_the_tail():
    location = np.append(np.linspace(-8, 8, 30), [40.0, 1e3, 1e8])[None]
    scale, got, one = np.ones_like(location), np.empty(33), np.zeros((1, 1))
    nothing = np.empty((0, 1)), np.empty((0, 1)), np.empty(0, np.int64), np.empty((0, 2, 0), np.int64)
    log_improvement(location, scale, *nothing, np.array([[-np.inf, 0.0]]), got)
    assert got == pytest.approx(special.log_ndtr(-location[0]), rel=1e-8, abs=1e-9)
    log_improvement(location, scale, *nothing, np.array([[-1.0, 0.5]]), got)
    distribution = stats.norm(location[0, 8:30])
    assert np.exp(got[8:30]) == pytest.approx(distribution.cdf(0.5) - distribution.cdf(-1.0), rel=1e-7)
    log_improvement(location, scale, one, one + 1, np.zeros(1, np.int64), np.array([[[0], [1]]]), NO_LIMITS, got)
    assert (np.diff(got) < 0).all()


def test_the_search_closes_in_on_a_peak_that_lies_partly_on_a_face():
    random, peak = np.random.default_rng(0), np.array([0.3, 0.8, 0.55, 0.1, 1.2, 0.6])[:, None]

    def score(units):
        assert ((units >= 0) & (units <= 1)).all()
        return -((units - peak) ** 2).sum(axis=0)

    scores = explore(score, peak.clip(0, 1) - 0.05, random.random((6, SCATTERED)), np.zeros(6), random)
    assert 0 <= -0.04 - scores.max() < 0.2 * (-0.04 - scores[: 2 * SCATTERED].max())
