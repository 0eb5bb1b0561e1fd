import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import pareto

import fastsurrogate as fs
from fastsurrogate.optimize.pareto.archive import Archive, Points
from fastsurrogate.optimize.pareto.dominance_filter import DominanceFilter, Screening

KINDS = ("uniform", "ties", "front", "near front", "infinite")
clouds = st.tuples(st.sampled_from(KINDS), st.integers(0, 700), st.integers(1, 7), st.integers(0, 999))


def cloud(kind, count, objectives, seed):
    random = np.random.default_rng(seed)
    front, uniform = random.dirichlet(np.ones(objectives), count), random.random((count, objectives))
    return {
        "uniform": uniform,
        "ties": np.floor(4 * uniform) * random.choice([-1, 1], uniform.shape),
        "front": front,
        "near front": (front + 0.1 * uniform).round(2),
        "infinite": np.select([uniform < 0.01, uniform > 0.8], [-np.inf, np.inf], front),
    }[kind]


@settings(max_examples=150)
@given(clouds)
def test_mask_is_the_naive_one(case):
    values = cloud(*case)
    assert np.array_equal(fs.pareto_mask(values), pareto.nondominated(values))


@pytest.mark.parametrize(("kind", "objectives"), [*zip(KINDS * 2, (1, 2, 3, 4, 2, 6, 3, 2, 3, 4), strict=True)])
def test_mask_is_the_naive_one_where_a_dominance_filter_is_tried(kind, objectives):
    values = cloud(kind, 4500, objectives, 0)
    assert np.array_equal(fs.pareto_mask(values), pareto.nondominated(np.asfortranarray(values)))


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_a_large_front_is_found_among_its_worse_copies(objectives, threads):
    random = np.random.default_rng(0)
    front = np.unique(random.multinomial(10**6, np.ones(objectives) / objectives, 90_000), axis=0)
    worse = front + np.eye(objectives, dtype=int)[random.integers(objectives, size=len(front))]
    values, expected = np.vstack([worse, front, front]), np.repeat([False, True, False], len(front))
    for count in (1, 3):
        threads(count)
        assert np.array_equal(fs.pareto_mask(values), expected)


@settings(max_examples=100)
@given(clouds)
def test_a_dominance_filter_drops_only_dominated_points(case):
    values = cloud(*case)
    front, rows = pareto.nondominated(values), np.arange(values.shape[1])
    known = values[::2][pareto.nondominated(values[::2])]
    layout = Screening(rows[:0], np.empty((0, 2)), rows, np.ones(len(rows)))
    _, kept = DominanceFilter(known.T).screen(values.T.copy(), layout)
    assert not np.delete((values[:, None] == values[front]).all(axis=2).any(axis=1), kept).any()
    assert case[0] != "uniform" or len(values) < 100 or len(kept) < 0.9 * len(values)


@given(clouds.filter(lambda case: case[0] != "infinite" and case[1]), st.integers(1, 9), st.sampled_from([None, 3, 20]))
def test_merged_blocks_equal_one_block(case, blocks, boxes_per_unit):
    values = cloud(*case)
    objectives, expected = values.shape[1], np.flatnonzero(pareto.nondominated(values))
    boxes = boxes_per_unit and np.array([np.full(objectives, 0.1), np.full(objectives, boxes_per_unit)])
    if boxes_per_unit:
        expected = expected[pareto.thinned(values[expected], *boxes)]
    whole = Archive(objectives, objectives, boxes)
    for keys in np.array_split(np.random.default_rng(0).permutation(len(values)), blocks):
        block = Archive(objectives, objectives, boxes)
        block.add(Points(keys, values[keys].T.copy()))
        whole.add(block.front())
    assert np.array_equal(whole.front().keys, expected)


def test_any_kind_of_array_is_taken_and_left_unchanged():
    values = cloud("ties", 5000, 3, 0)
    expected, before = fs.pareto_mask(values), values.copy()
    values.flags.writeable = False
    kinds = [values, values.astype(np.float32), values.astype(int), values.tolist(), np.asfortranarray(values)]
    for other in [*kinds, pd.DataFrame(values).convert_dtypes(), values.repeat(2, axis=1)[:, ::2]]:
        assert np.array_equal(fs.pareto_mask(other), expected)
    assert np.array_equal(values, before)


@pytest.mark.parametrize("count", [9, 50_000])
def test_nan_is_refused(count):
    values = cloud("uniform", count, 3, 0)
    values[7, 1] = np.nan
    with pytest.raises(ValueError, match="row 7, column 1"):
        fs.pareto_mask(values)


@pytest.mark.parametrize("values", [[1, 2], np.empty((3, 0)), [["a", "b"]], [[1j, 2]], [[1, 2], [3]]])
def test_what_is_no_matrix_of_numbers_is_refused(values):
    with pytest.raises(ValueError, match="values"):
        fs.pareto_mask(values)
