import itertools
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs

FULL_ARRAYS = [
    ("L4", {2: 3}),
    ("L8", {2: 7}),
    ("L8", {2: 4, 4: 1}),
    ("L9", {3: 4}),
    ("L12", {2: 11}),
    ("L16", {2: 15}),
    ("L16", {4: 5}),
    ("L16", {2: 9, 4: 2}),
    ("L16", {2: 8, 8: 1}),
    ("L18", {2: 1, 3: 7}),
    ("L18", {3: 6, 6: 1}),
    ("L25", {5: 6}),
    ("L27", {3: 13}),
    ("L32", {2: 31}),
    ("L32", {2: 4, 4: 9}),
    ("L36", {2: 11, 3: 12}),
    ("L36", {2: 3, 3: 13}),
    ("L36", {3: 13, 4: 1}),
    ("L54", {2: 1, 3: 25}),
    ("L54", {3: 24, 6: 1}),
]


def factors_with(counts):
    return {f"f{number}": list(range(count)) for number, count in enumerate(counts)}


def assert_orthogonal(sheet, counts):
    runs = sheet.to_numpy()
    for chosen in [*itertools.combinations(range(len(counts)), 1), *itertools.combinations(range(len(counts)), 2)]:
        occurrences = np.zeros([counts[k] for k in chosen])
        np.add.at(occurrences, tuple(runs[:, chosen].T), 1)
        assert (occurrences == len(runs) / occurrences.size).all(), chosen


@pytest.mark.parametrize(("name", "columns"), FULL_ARRAYS)
def test_every_array_is_balanced_orthogonal_and_the_smallest_that_fits(name, columns):
    counts = [levels for levels, number in columns.items() for _ in range(number)]
    sheet = fs.taguchi.design(factors_with(counts))
    assert (sheet.attrs["array"], len(sheet)) == (name, int(name[1:]))
    assert_orthogonal(sheet, counts)


@given(st.sampled_from(FULL_ARRAYS), st.data())
def test_any_part_of_an_array_fits_it_in_any_order(array, data):
    name, columns = array
    counts = data.draw(st.permutations([levels for levels, number in columns.items() for _ in range(number)]))
    counts = counts[: data.draw(st.integers(1, len(counts)))]
    sheet = fs.taguchi.design(factors_with(counts), name.lower())
    assert len(sheet) == int(name[1:])
    assert_orthogonal(sheet, counts)


def test_the_edm_factors_give_the_edm_runs(edm):
    sheet = fs.taguchi.design({"material": ["Copper", "Graphite"], "current": [5, 9, 13], "pulse": [2, 5, 7]})
    pd.testing.assert_frame_equal(sheet, edm[0].sort_values(list(sheet), ignore_index=True))


def test_l9_is_the_textbook_array():
    sheet = fs.taguchi.design(dict.fromkeys("ABCD", ("1", "2", "3")))
    assert " ".join(sheet.sum(axis=1)) == "1111 1222 1333 2123 2231 2312 3132 3213 3321"


@pytest.mark.parametrize(("name", "counts"), [("L8", [2] * 4), ("L16", [2] * 6), ("L16", [2] * 8), ("L27", [3] * 4)])
def test_spare_columns_keep_main_effects_clear_of_interactions(name, counts):
    sheet = fs.taguchi.design(factors_with(counts), name)
    assert all(
        len(sheet[list(three)].drop_duplicates()) == counts[0] ** 3 for three in itertools.combinations(sheet, 3)
    )


def test_random_order_keeps_the_runs_and_follows_the_seed():
    factors = factors_with([3, 3, 2])
    plain, first, again, other = [fs.taguchi.design(factors)] + [
        fs.taguchi.design(factors, randomize=True, random_state=seed) for seed in (1, 1, 2)
    ]
    assert first.equals(again)
    assert not first.equals(other)
    assert sorted(first.to_numpy().tolist()) == sorted(plain.to_numpy().tolist()) != first.to_numpy().tolist()


def test_repeated_settings_are_announced(caplog):
    with caplog.at_level(logging.INFO, "fastsurrogate"):
        fs.taguchi.design(factors_with([2, 3]))
    assert "18 runs of L18 repeat 6 different settings" in caplog.text


@pytest.mark.parametrize(
    ("factors", "array", "message"),
    [
        (factors_with([3, 3, 7]), None, "L9 comes nearest, with no room for 1 with 7 levels.*L25 6×5"),
        (factors_with([2] * 32), None, "L32 comes nearest, with no room for 1 with 2 levels"),
        (factors_with([3] * 5), "L9", "it takes 4 with 3 levels. They fit L18, L27, L36, L54"),
        (factors_with([2]), "L7", "array must be one of 'L4'"),
        ({}, None, "at least one name"),
        ({"a": "Copper"}, None, "'a' needs a list"),
        ({"a": 3}, None, "'a' needs a list"),
        ({"a": [1]}, None, "'a' needs at least two levels"),
        ({"a": [1, 2, 1.0]}, None, "'a' lists the level 1.0 twice"),
        ({"a": ["Steel", "steel "]}, None, "twice"),
        ({"a": [1, np.nan]}, None, "empty"),
        ({"a": ["x", " "]}, None, "empty"),
    ],
)
def test_bad_factors_get_a_message(factors, array, message):
    with pytest.raises(ValueError, match=message):
        fs.taguchi.design(factors, array)
