import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fastsurrogate as fs
from fastsurrogate.data.training import read_training

INPUTS = ["texture", "speed", "feed", "depth"]


@pytest.fixture
def turning():
    return fs.datasets.turning()[[*INPUTS, "Rz"]]


def test_the_rows_come_first_and_each_copy_names_its_run(turning):
    augmented = fs.augment(turning)
    assert augmented.index.name == "source_run"
    assert augmented.index.tolist() == [*range(27)] * 3
    assert_frame_equal(augmented[:27].reset_index(drop=True), turning, check_dtype=False)
    assert augmented["texture"].tolist() == turning["texture"].tolist() * 3
    assert_frame_equal(turning, fs.datasets.turning()[[*INPUTS, "Rz"]])


def test_noise_is_a_share_of_each_range(turning):
    copies = fs.augment(turning, copies=400, noise=0.1, categorical=["speed"])[27:]
    for name, share in {"feed": 0.1, "Rz": 0.1, "speed": 0}.items():
        errors = (copies[name].to_numpy() - turning[name].to_numpy()[copies.index]) / np.ptp(turning[name])
        assert errors.std() == pytest.approx(share, rel=0.03)
        assert abs(errors.mean()) < 0.005


def test_a_seed_fixes_the_noise(turning):
    assert fs.augment(turning).equals(fs.augment(turning))
    assert not fs.augment(turning).equals(fs.augment(turning, random_state=1))


@pytest.mark.parametrize("reread", [fs.read_table, pd.read_csv])
def test_runs_survive_a_file_and_a_second_augmentation(turning, tmp_path, reread):
    fs.write_table(fs.augment(turning), tmp_path / "more.csv")
    again = fs.augment(reread(tmp_path / "more.csv"), copies=1)
    assert read_training(again[INPUTS], again["Rz"]).runs.tolist() == [*range(27)] * 6


def test_joined_tables_keep_their_runs_apart(turning):
    assert fs.augment(pd.concat([turning, turning])).index.nunique() == 54


def test_the_check_is_the_largest_gap_between_distributions(turning):
    augmented = fs.augment(turning)
    check = fs.augmentation_check(turning, augmented)
    gaps = [abs((turning["Rz"] <= value).mean() - (augmented["Rz"] <= value).mean()) for value in augmented["Rz"]]
    assert check.index.tolist() == ["speed", "feed", "depth", "Rz"]
    assert check.loc["Rz", "statistic"] == pytest.approx(max(gaps))
    assert check.loc["Rz", "p"] > 0.9
    assert fs.augmentation_check(turning, augmented.assign(Rz=augmented["Rz"] + 20)).loc["Rz", "p"] < 1e-6


@pytest.mark.parametrize("settings", [{"copies": -1}, {"copies": 1.5}, {"copies": 10**9}, {"noise": -0.1}])
def test_bad_settings_are_named(turning, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fs.augment(turning, **settings)


def test_a_missing_reading_stays_missing_in_its_copies(turning):
    gappy = turning.assign(Rz=turning["Rz"].mask(turning.index == 3))
    augmented = fs.augment(gappy)
    assert augmented.index[augmented["Rz"].isna()].tolist() == [3, 3, 3]
    assert fs.augmentation_check(gappy, augmented).loc["Rz", "p"] > 0.05
