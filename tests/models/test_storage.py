import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from families import FAMILIES, each_family, each_variant

import fastsurrogate as fs
from fastsurrogate.models.storage import loading, saving

FIXTURES = Path(__file__).parents[1] / "fixtures"


def rewritten(path, change):
    document = json.loads(gzip.decompress(path.read_bytes()))
    change(document)
    path.write_bytes(gzip.compress(json.dumps(document).encode()))
    return path


@pytest.fixture
def saved(edm_ml, tmp_path):
    edm_ml.save(tmp_path / "model.fsm")
    return tmp_path / "model.fsm"


@each_variant
def test_a_model_comes_back_whole(model, tmp_path):
    X, y, queries = experiment(repeats=4)
    for table in (X, queries):
        table["wet µ"], table["nozzle"] = np.resize([True, False], len(table)), np.resize([2, 2, 5], len(table))
    fitted = model.clone().set_params(categorical=["nozzle"], transform={"z": "log"})
    fitted.fit(X, pd.DataFrame({"y": y, "z": np.exp(y)})).save(tmp_path / "model.fsm")
    loaded = fs.load(tmp_path / "model.fsm")
    assert (type(loaded), loaded.get_params(), loaded.levels_) == (type(fitted), fitted.get_params(), fitted.levels_)
    assert loaded.summary() == fitted.summary()
    assert np.array_equal(loaded.predict(queries), fitted.predict(queries))
    pd.testing.assert_frame_equal(loaded._training.table(), fitted._training.table())


def test_deviations_and_updates_survive(tmp_path):
    X, y, queries = experiment(repeats=6)
    model = fs.GaussianProcess().fit(X[:23], y[:23], y_std=0.1).update(X[23:25], y[23:25], y_std=0.3)
    model.save(tmp_path / "model.fsm")
    both = [one.update(X[25:], y[25:], 0.2).predict(queries, True) for one in (fs.load(tmp_path / "model.fsm"), model)]
    np.testing.assert_allclose(*both, rtol=1e-9)


def test_a_file_grows_with_the_rows_and_not_their_square(tmp_path):
    model = fs.GaussianProcess(n_starts=1).fit(*experiment(rows=400)[:2])
    model.loo()
    model.save(tmp_path / "model.fsm")
    assert (tmp_path / "model.fsm").stat().st_size < 100 * 400


@pytest.mark.parametrize("family", FAMILIES)
def test_format_1_still_opens(family):
    """These files must never be written again: they stand for models that users have saved."""
    model, expected = fs.load(FIXTURES / f"format-1-{family}.fsm"), pd.read_csv(FIXTURES / "format-1-predictions.csv")
    np.testing.assert_allclose(model.predict(expected), expected[[f"{family} Rz", f"{family} Rz1"]], rtol=1e-9)
    assert (model.transforms_, model._training.run_count) == ({"Rz": None, "Rz1": "log"}, 27)
    assert (model.ranges_["Rz"], model.log_inputs_) == ((None, None), [])
    if family == "process":
        np.testing.assert_allclose(model.predict(expected, True)[1], expected[["std Rz", "std Rz1"]], rtol=1e-8)


def test_a_newer_file_is_refused(saved):
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        fs.load(rewritten(saved, lambda document: document.update(version=3)))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data: b"",
        lambda data: b"a,b\n1,2\n",
        lambda data: gzip.compress(b"[1]"),
        lambda data: gzip.compress(b"[" * 100_000),
    ],
)
def test_damaged_bytes_are_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match="not a fastsurrogate model file"):
        fs.load(saved)


def paths_in(value, path=()):
    keys = value if isinstance(value, dict) else range(min(len(value), 1)) if isinstance(value, list) else ()
    for key in keys:
        yield (*path, key)
        yield from paths_in(value[key], (*path, key))


@each_family
def test_any_changed_entry_is_refused_or_harmless(model, edm, tmp_path):
    """Compiled code checks no bounds, so what loads must be consistent."""
    path, refused = tmp_path / "model.fsm", 0
    model.clone().fit(edm[0], edm[1]["Ra"]).save(path)
    original = path.read_bytes()
    for *parents, key in paths_in(json.loads(gzip.decompress(original))):
        for wrong in (None, "x", -1, 10**9, []):

            def change(document, parents=parents, key=key, wrong=wrong):
                for parent in parents:
                    document = document[parent]
                document[key] = wrong

            path.write_bytes(original)
            try:
                loaded = fs.load(rewritten(path, change))
            except ValueError:
                refused += 1
            else:
                assert len(loaded.predict(np.ones((2, 3)))) == 2
    assert refused > 80


def test_an_oversized_file_is_neither_read_nor_written(saved, edm_ml, monkeypatch):
    before = saved.read_bytes()
    for module in (loading, saving):
        monkeypatch.setattr(module, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        fs.load(saved)
    with pytest.raises(ValueError, match="at most"):
        edm_ml.save(saved)
    assert saved.read_bytes() == before


@pytest.mark.parametrize("kind", [*FAMILIES, "compact"])
def test_format_2_still_opens(kind):
    """Like those of format 1, these files must never be written again."""
    model, expected = fs.load(FIXTURES / f"format-2-{kind}.fsm"), pd.read_csv(FIXTURES / "format-2-predictions.csv")
    columns = [f"{kind} {name}" for name in model.responses_]
    np.testing.assert_allclose(model.predict(expected), expected[columns], rtol=1e-9)
    if hasattr(model, "predict_interval"):
        lower = expected[[f"{column} lower" for column in columns]]
        np.testing.assert_allclose(model.predict_interval(expected)[0], lower, rtol=1e-6, atol=1e-9)
    assert (model.log_inputs_, model.ranges_["yield"], model.transforms_["life"]) == (["dose"], (0, 100), "log")
    assert ["rows 5, 9" in one.text or "row 20" in one.text for one in model.notices_[:2]] == [True, True]
    if kind == "process":
        assert (model.outliers_["row"].tolist(), model.transforms_["ok"]) == ([12], "pass/fail")
