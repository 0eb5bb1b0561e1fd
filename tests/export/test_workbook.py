"""The workbook's formulas, worked out by an independent engine."""

import formulas
import numpy as np
import openpyxl
import pandas as pd
import pytest

import fastsurrogate as fs
from fastsurrogate.export import workbook

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"=tool": np.resize(["a*", "=1+1", "A*"], 12), "dose": np.geomspace(0.01, 10, 12)})
X = X.assign(nozzle=np.resize([0.2, 0.6], 12))
Y = (np.exp(np.sin(np.log(X["dose"])) + (X["=tool"] == "a*") + X["nozzle"] + RANDOM.normal(0, 0.1, 12))).rename("@y")
SHARED = {"categorical": ["nozzle"], "log_inputs": ["dose"]}


def engine(path):
    book = formulas.ExcelModel().loads(str(path)).finish()

    def calculate(*settings):
        given = {f"'[{path.name}]MODEL'!B{row}": value for row, value in enumerate(settings, 5)}
        cells = book.calculate(inputs=given)
        return {key.rpartition("!")[2]: one.value[0, 0] for key, one in cells.items() if "]MODEL'" in key}

    return calculate


@pytest.mark.parametrize(
    "model",
    [
        fs.GaussianProcess(kernel="matern52", transform="log", **SHARED),
        fs.LSSVM(**SHARED),
        fs.MGGP(population=40, generations=10, runs=1, **SHARED),
        fs.ResponseSurface(degree=1, **SHARED),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_formulas_give_the_models_predictions(model, tmp_path):
    fs.export_workbook(model.fit(X, Y), path := tmp_path / "model.xlsx")
    calculate = engine(path)
    for setting, flag in [(("A*", 0.3, 0.6), ""), (("=1+1", 20.0, 0.2), "outside the runs")]:
        cells, table = calculate(*setting), pd.DataFrame([setting], columns=X.columns)
        expected = [
            model.predict(table),
            *(model.predict_interval(table) if hasattr(model, "predict_interval") else ()),
        ]
        found = [cells[f"{column}10"] for column in "BCD" if f"{column}10" in cells]
        np.testing.assert_allclose(found, np.ravel(expected), rtol=0, atol=1e-9 * np.ptp(Y))
        assert (cells["E6"], bool(cells["E10"])) == (flag, bool(flag))


def test_an_interval_that_reaches_the_range_ends_there(tmp_path):
    model = fs.ResponseSurface(degree=1, response_range={"y": (0, 9)}, transform=None)
    model.fit(np.arange(6.0)[:, None], pd.Series([0.5, 1, 4.5, 4, 8, 8.5], name="y"))
    fs.export_workbook(model, path := tmp_path / "model.xlsx")
    calculate = engine(path)
    for x, end in [(0.5, 0), (4.5, 9)]:
        cells, expected = calculate(x), np.ravel(model.predict_interval([[x]]))
        assert end in expected
        np.testing.assert_allclose([cells["C8"], cells["D8"]], expected, rtol=0, atol=1e-9)


def test_a_stray_setting_gives_no_prediction(tmp_path):
    fs.export_workbook(fs.ResponseSurface(degree=1, **SHARED).fit(X, Y), path := tmp_path / "model.xlsx")
    cells = engine(path)("ab", "much", 0.2)
    assert (cells["E5"], cells["E6"], str(cells["B10"])) == ("choose a level from the list", "type a number", "#N/A")


def test_names_and_levels_stay_text_and_levels_come_in_a_list(tmp_path):
    fs.export_workbook(fs.LSSVM(**SHARED).fit(X, Y), path := tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(path)
    own = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value in ("=tool", "=1+1", "@y")]
    assert ({cell.value for cell in own}, {cell.data_type for cell in own}) == ({"=tool", "=1+1", "@y"}, {"s"})
    assert [str(one.sqref) for one in book["Model"].data_validations.dataValidation] == ["B5", "B7"]
    assert book["Model"]["B5"].number_format == "@"


def test_formulas_fit_a_cell_with_the_most_inputs(tmp_path):
    points = RANDOM.random((6, 200))
    model = fs.GaussianProcess(kernel="matern52", ard=False, method="ml", n_starts=1).fit(points, points.sum(axis=1))
    fs.export_workbook(model, path := tmp_path / "model.xlsx")
    rows = openpyxl.load_workbook(path, read_only=True)["Response_1"].values
    assert max(len(str(cell)) for row in rows for cell in row) <= 8192
    exec(model.export("python"), functions := {})
    assert functions["y"](*0.99 * points[0]) == pytest.approx(model.predict(0.99 * points[:1])[0], rel=1e-10)


def test_a_pass_fail_response_is_called_a_chance(tmp_path):
    model = fs.GaussianProcess().fit(X, (Y.median() < Y).map({True: "pass", False: "fail"}))
    fs.export_workbook(model, path := tmp_path / "model.xlsx")
    assert openpyxl.load_workbook(path)["Model"]["A10"].value == "@y: chance of pass"
    assert all("the chance" in model.export(language) for language in ("python", "latex"))


def test_intervals_stay_within_the_limit_on_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_CELLS", 20)
    model = fs.ResponseSurface(degree=1).fit(X, pd.DataFrame({"a": Y, "b": -Y}))
    fs.export_workbook(model, path := tmp_path / "model.xlsx")
    sheet = openpyxl.load_workbook(path)["Model"]
    assert [bool(sheet[cell].value) for cell in ("C10", "B11", "C11")] == [True, True, False]


def test_a_wrong_name_or_model_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"ends in \.xlsx"):
        fs.export_workbook(fs.LSSVM(), tmp_path / "model.csv")
    with pytest.raises(fs.NotFittedError):
        fs.export_workbook(fs.LSSVM(), tmp_path / "model.xlsx")


def test_parts_that_miss_a_mixtures_total_are_flagged(tmp_path):
    parts = np.random.default_rng(0).dirichlet([3, 3, 3], 15) * 100
    fs.export_workbook(fs.LSSVM().fit(parts, parts[:, 0] * parts[:, 1]), path := tmp_path / "model.xlsx")
    calculate = engine(path)
    assert [calculate(30, 30, last)["E8"] for last in (40, 30)] == ["", "the parts must add up to 100"]
