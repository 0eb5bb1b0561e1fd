import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import clouds

from fastsurrogate.data.training import read_training
from fastsurrogate.space.region import Region
from fastsurrogate.space.region.clouds import Cloud


def region_of(X):
    X = pd.DataFrame(X).rename(columns=str)
    return Region(read_training(X, np.arange(len(X), dtype=float)))


def inside(region, points):
    return region.extrapolation(np.array(points, dtype=float).T.copy()) <= 1


def corners(region):
    return list(itertools.product(*zip(region.lower, region.upper, strict=True)))


def hypercube(runs, inputs, seed=0):
    random = np.random.default_rng(seed)
    return (random.random((inputs, runs)).argsort(axis=1).T + random.random((runs, inputs))) / runs


def composite(inputs, alpha):
    axial = alpha * np.vstack([np.eye(inputs), -np.eye(inputs)])
    return np.vstack([list(itertools.product([-1, 1], repeat=inputs)), axial, np.zeros((3, inputs))])


def scattered_with_levels(seed):
    return pd.DataFrame(hypercube(30, 3, seed)).assign(tool=np.random.default_rng(seed).permutation(list("pqr") * 10))


L9 = [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a in range(3) for b in range(3)]
BOX_BEHNKEN = [row for row in itertools.product([-1, 0, 1], repeat=4) if np.count_nonzero(row) in (0, 2)]
INDEPENDENT = {
    "hypercube": hypercube(100, 10),
    "small hypercube": hypercube(8, 5),
    "array": L9,
    "array with a run lost": L9[1:],
    "array with levels": pd.DataFrame(L9).astype({0: str, 1: str}),
    "box-behnken": BOX_BEHNKEN,
    "face-centred": composite(3, 1),
    "factorial with a centre": [*itertools.product([-1, 1], repeat=4), (0, 0, 0, 0)],
    "far from zero": np.array(L9) * 0.01 + 1e9,
    "tiny": np.array(L9) * 1e-13,
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_inputs_have_their_whole_box(name):
    region = region_of(INDEPENDENT[name])
    assert inside(region, corners(region)).all()
    assert not inside(region, [region.upper + 0.3 * (region.upper - region.lower) * ~region.factors.categorical]).any()
    assert region.notices == []


def test_few_hypercubes_are_taken_for_dependent():
    regions = [region_of(scattered_with_levels(seed)) for seed in range(100)]
    assert sum(not inside(region, corners(region)).all() or bool(region.notices) for region in regions) <= 3


def test_a_sample_came_from_a_wider_box_but_levels_did_not():
    assert inside(region_of(hypercube(20, 4)), [[0] * 4, [1] * 4]).all()
    assert not inside(region_of(L9), [[2.02, 1, 1, 1]]).any()


@pytest.mark.parametrize("inputs", [2, 3, 5])
def test_a_rotatable_design_has_its_ball_and_no_far_corners(inputs):
    alpha = 2 ** (inputs / 4)
    region = region_of(composite(inputs, alpha))
    assert not inside(region, [*corners(region), [0.9 * alpha] * 2 + [alpha / 2] * (inputs - 2)]).any()
    ball = np.random.default_rng(0).normal(size=(500, inputs))
    assert inside(region, ball / np.linalg.norm(ball, axis=1)[:, None] * np.linspace(0, alpha, 500)[:, None]).all()


def clusters():
    random = np.random.default_rng(0)
    centres = np.array([[0, 0], [1, 0.2], [0.3, 1]]).repeat(30, axis=0)
    return np.column_stack([centres + 0.05 * random.normal(size=(90, 2)), random.random(90)])


def test_gaps_between_runs_are_outside_but_an_independent_input_is_free():
    region = region_of(X := clusters())
    assert inside(region, X).all()
    assert inside(region, [[0, 0, 0.02], [0, 0, 0.98]]).all()
    assert not inside(region, [[0.45, 0.4, 0.5], [0.5, 0.1, 0.5]]).any()


def test_a_nearly_constant_sum_of_many_inputs_is_kept():
    X = np.random.default_rng(0).random((60, 6))
    X[:, 5] = 6 - X[:, :5] @ [1, 1.5, 0.7, 1.2, 0.8] + 0.1 * np.random.default_rng(1).normal(size=60)
    assert inside(region_of(X), [[0.5] * 5 + [3.4], [0.5] * 5 + [4.2]]).tolist() == [True, False]


def test_a_stray_row_does_not_widen_the_rest():
    random = np.random.default_rng(0)
    X = random.random(40)[:, None] + 0.02 * random.normal(size=(40, 2))
    region = region_of(np.vstack([X, [0.9, 0.1]]))
    assert inside(region, [[0.5, 0.5], [0.6, 0.4], [0.9, 0.1]]).tolist() == [True, False, False]
    assert [(notice.code, "row 40" in notice.text) for notice in region.notices] == [("stray-run", True)]
    slip = region_of(np.vstack([composite(3, 1), [100, 1, 1]]))
    assert slip.upper.tolist() == [1, 1, 1]


def test_each_level_stays_within_what_was_run_with_it():
    runs = [
        (tool, speed, feed) for tool in "pq" for speed in (1, 2, 3) for feed in (1, 2, 3) if (tool, speed) != ("p", 3)
    ]
    assert inside(region_of(runs), [[0, 2, 3], [0, 2.2, 2], [1, 3, 3]]).tolist() == [True, False, True]
    X = scattered_with_levels(0)
    X[0] = X[0] / 2 + 0.5 * (X.tool == "r")
    assert inside(region_of(X), [[0.8, 0.5, 0.5, 2], [0.8, 0.5, 0.5, 0]]).tolist() == [True, False]
    nested = [(machine, f"{machine}{operator}", x) for machine in "mn" for operator in "12" for x in (0, 1)]
    assert inside(region_of(nested), [[0, 1, 0.5], [0, 2, 0.5]]).tolist() == [True, False]


def test_a_lone_level_is_left_out_and_changes_nothing_else():
    X = pd.DataFrame(clusters()).assign(tool=["p", "q"] * 45)
    slipped = region_of(pd.concat([X, X[:1].assign(tool="x")], ignore_index=True))
    points = np.column_stack([np.random.default_rng(0).random((500, 3)), [0, 1] * 250])
    assert np.array_equal(inside(slipped, points), inside(region_of(X), points))
    assert not inside(slipped, [[*X.iloc[0, :3], 2]]).any()
    assert [(notice.code, "'x'" in notice.text) for notice in slipped.notices] == [("lone-level", True)]


def blends(parts, runs, total, decimals, seed=0):
    return (np.random.default_rng(seed).dirichlet(np.full(parts, 2), runs) * total).round(decimals)


@pytest.mark.parametrize(
    ("X", "totals"),
    [
        (blends(3, 10, 100, 0), [((0, 1, 2), 100)]),
        (blends(5, 30, 1, 2), [((0, 1, 2, 3, 4), 1)]),
        (blends(4, 20, 37.5, 1), [((0, 1, 2, 3), 37.5)]),
        (np.round(blends(3, 20, 10, 9) + np.array([60, 20, 10])), [((0, 1, 2), 100)]),
        (np.hstack([blends(3, 30, 100, 1), hypercube(30, 2), blends(2, 30, 1, 2, 1)]), [((0, 1, 2), 100), ((5, 6), 1)]),
        (
            np.round((B := blends(4, 30, 1, 9) * [1, 1, 1, 0.004]) / B.sum(axis=1)[:, None] * 100, 1),
            [((0, 1, 2, 3), 100)],
        ),
        (np.vstack([blends(3, 15, 100, 0), [50, 30, 30]]), [((0, 1, 2), 100)]),
        (hypercube(20, 3) + 33, []),
        (L9, []),
    ],
)
def test_totals_are_found_however_the_runs_were_rounded(X, totals):
    region = region_of(X)
    assert sorted(region.totals) == totals
    assert inside(region, np.array(X)[region.usual]).all()


@pytest.mark.parametrize("failures", [False, True])
def test_bounds_hold_every_point_of_a_box(failures):
    X = pd.DataFrame(clusters()).assign(tool=["p", "q"] * 45)
    X[2] *= 1 + (X.tool == "q")
    y = X[0].astype(object).mask(failures & (X[0] > 0.5) & (X[2] > 0.7), "failed")
    region, random = Region(read_training(X.rename(columns=str), y.rename("y"))), np.random.default_rng(0)
    low = np.vstack([random.uniform(-0.2, 1.2, (3, 2000)), random.integers(2, size=2000)])
    high = low + np.vstack([random.random((3, 2000)) * random.random(2000) ** 4, np.zeros(2000)])
    least, most = region.bounds(low, high)
    for share in random.random((20, 4, 1)).round(1):
        distances = region.extrapolation(low + share * (high - low))
        assert ((least.clip(max=1e6) <= distances) & (distances <= most)).all()
    assert (least > 1).mean() > 0.5
    assert (most <= 1).any()


@given(*[st.integers(low, high) for low, high in ((1, 9), (1, 3), (1, 40), (0, 12), (0, 99))])
def test_cloud_distances_against_their_definition(directions, height, width, count, seed):
    random = np.random.default_rng(seed)
    rows, columns, runs = (random.normal(size=(directions, k)) / directions**0.5 / 2 for k in (height, width, count))
    cloud, before = Cloud([], np.empty(0), np.empty(0), 2 * runs.T.copy(), 2.0), 1.2 * random.random(height * width)
    offsets = (rows[:, :, None] + columns[:, None]).reshape(directions, -1).T
    expected = np.maximum(clouds.distances(offsets, cloud.runs, 2.0), before)
    cloud.raise_to(rows, columns, exact := before.copy(), exact=True)
    cloud.raise_to(rows, columns, rough := before.copy(), exact=False)
    np.testing.assert_allclose(exact, expected, rtol=1e-12)
    assert np.array_equal(rough <= 1, exact <= 1)
