import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs

INPUTS = ["texture", "speed", "feed", "depth"]
TURNING = fs.datasets.turning()
AUGMENTED = fs.augment(TURNING[[*INPUTS, "Rz"]])
READINGS = TURNING.melt(INPUTS, ["Rz1", "Rz2", "Rz3"]).drop(columns="variable")
seeds = st.integers(0, 10_000)


def settings_of(table):
    return set(table[INPUTS].itertuples(index=False))


@given(seeds)
def test_copies_stay_with_their_run_and_levels_are_covered(seed):
    train, test = fs.split(AUGMENTED, random_state=seed)
    assert (len(train), len(test)) == (66, 15)
    assert not set(train.index) & set(test.index)
    assert train["texture"].nunique() == test["texture"].nunique() == 3


def test_the_papers_protocol_is_given_on_request():
    train, test = fs.split(AUGMENTED, groups="rows")
    assert (len(train), len(test)) == (65, 16)
    assert set(train.index) & set(test.index)


@given(seeds, st.sampled_from([None, INPUTS]))
def test_repeated_settings_stay_together(seed, inputs):
    train, test = fs.split(READINGS, random_state=seed, inputs=inputs)
    assert len(test) == 15
    assert not settings_of(train) & settings_of(test)


def test_copies_of_repeated_settings_stay_together():
    train, test = fs.split(fs.augment(READINGS))
    assert not settings_of(READINGS.loc[train.index]) & settings_of(READINGS.loc[test.index])


@given(seeds)
def test_a_rounded_response_or_a_replicates_number_parts_no_run(seed):
    for table in (READINGS.round({"value": 0}), TURNING.melt(INPUTS, ["Rz1", "Rz2", "Rz3"])):
        train, test = fs.split(table, random_state=seed)
        assert not settings_of(train) & settings_of(test)


@pytest.mark.parametrize(("settings", "repeated"), [(30, 30), (30, 10), (10, 10), (10, 5)])
def test_repeats_of_scattered_runs_stay_together(settings, repeated):
    random = np.random.default_rng(0)
    inputs = random.random((settings, 3))[[*range(settings), *range(repeated)]]
    table = pd.DataFrame(np.hstack([inputs, random.random((len(inputs), 4))]))
    for seed in range(5):
        train, test = fs.split(table, random_state=seed)
        assert not set(train[0]) & set(test[0])
        assert abs(len(test) - 0.2 * len(table)) <= 1


@given(seeds)
def test_a_much_repeated_run_does_not_crowd_out_the_levels(seed):
    _, test = fs.split(TURNING.iloc[[*range(27), *[0] * 13]].reset_index(drop=True), random_state=seed)
    assert (len(test), test["texture"].nunique()) == (8, 3)


def test_scattered_runs_are_not_grouped_by_their_level():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"kind": list("abcdefgh") * 10, "x": random.random(80), "y": random.random(80)})
    assert len(fs.split(table)[1]) == 16


def test_groups_and_a_source_run_column():
    for train, test in (
        fs.split(TURNING, 0.3, groups=TURNING["run"] // 3),
        fs.split(TURNING.assign(source_run=TURNING["run"] // 3), 0.3),
    ):
        assert not set(train["run"] // 3) & set(test["run"] // 3)
        assert sorted([*train.index, *test.index]) == list(range(27))


@given(seeds)
def test_a_level_with_one_run_is_trained_on(seed):
    table = TURNING.assign(texture=["Rare", *TURNING["texture"][1:]], note=[f"note {n}" for n in range(27)])
    assert "Rare" in set(fs.split(table, 0.5, random_state=seed)[0]["texture"])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="test must be"):
        fs.split(TURNING, test=20)
    with pytest.raises(ValueError, match="too few runs"):
        fs.split(AUGMENTED.loc[[0]])


@pytest.mark.parametrize(
    ("name", "labels", "place"),
    [("rep", [7, 9, 4], 0), ("k", [1, 2, 3], 0), ("k", ["R1", "R2", "R3"], 0), ("k", "abc", 0), ("k", [0.0, 1, 2], 2)],
)
@pytest.mark.parametrize("levels", [2, 3, 5])
def test_a_column_that_numbers_the_repeats_parts_no_run(name, labels, place, levels):
    rows = [(label, 10.0 * a + 10, 5.0 * b + 5) for label in labels for a in range(levels) for b in range(levels)]
    table = pd.DataFrame(rows, columns=[name, "a", "b"]).assign(y=np.random.default_rng(0).random(len(rows)))
    table.insert(place, name, table.pop(name))
    train, test = fs.split(table)
    assert not set(zip(train["a"], train["b"], strict=True)) & set(zip(test["a"], test["b"], strict=True))
    assert 0.1 < len(test) / len(table) < 0.3
