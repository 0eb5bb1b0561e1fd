"""Exported C beside `predict`, and the workbook as LibreOffice works it out."""

import ctypes
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fastsurrogate as fs


def _best(call: Any) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.mark.parametrize(("rows", "inputs"), [(18, 3), (200, 6), (1000, 8), (77, 12)])
def test_exported_c(figure: Any, tmp_path: Path, rows: int, inputs: int) -> None:
    random = np.random.default_rng(rows)
    X, queries = random.random((rows, inputs)), random.random((4_000_000 // rows, inputs))
    model = fs.GaussianProcess().fit(X, np.sin(3 * X).sum(axis=1) + X[:, 0] * X[:, 1] + random.normal(0, 0.05, rows))
    arguments = ", ".join(f"x[i * {inputs} + {j}]" for j in range(inputs))
    loop = f"void all(const double *x, double *out, long m) {{ for (long i = 0; i < m; i++) out[i] = y({arguments}); }}"
    (tmp_path / "model.c").write_text(model.export("c") + loop + "\n")
    command = ["cc", "-O3", "-march=native", "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    library, out = ctypes.CDLL(tmp_path / "model.so"), np.empty(len(queries))

    def ratio() -> float:
        fs.set_threads(1)
        try:
            ours = _best(lambda: model.predict(queries))
        finally:
            fs.set_threads(None)
        exported = _best(lambda: library.all(queries.ctypes, out.ctypes, ctypes.c_long(len(out))))
        np.testing.assert_allclose(out, model.predict(queries), rtol=0, atol=1e-9 * np.ptp(out))
        return exported / ours

    figure("Exported C: time over that of `predict` on one core", f"n = {rows:,}, d = {inputs}", ratio, "×", at_most=3)


@pytest.mark.skipif(shutil.which("soffice") is None, reason="needs LibreOffice")
def test_workbook_in_libreoffice(figure: Any, tmp_path: Path) -> None:
    runs = fs.datasets.edm()
    X, Y = runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]]
    setting = pd.DataFrame([["Graphite", 6.37, 3.21]], columns=X.columns)
    models = [family().fit(X, Y) for family in (fs.GaussianProcess, fs.LSSVM, fs.MGGP, fs.ResponseSurface)]
    for number, model in enumerate(models):
        fs.export_workbook(model, path := tmp_path / f"{number}.xlsx")
        book = openpyxl.load_workbook(path)
        for row, value in enumerate(setting.iloc[0], 5):
            book["Model"].cell(row, 2, value)
        book.save(path)

    def worst() -> float:
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
        subprocess.run([*command, *map(str, tmp_path.glob("*.xlsx"))], cwd=tmp_path, check=True, capture_output=True)
        errors = []
        for number, model in enumerate(models):
            intervals = model.predict_interval(setting) if hasattr(model, "predict_interval") else ()
            expected = np.vstack([model.predict(setting), *intervals])
            sheet = openpyxl.load_workbook(tmp_path / "done" / f"{number}.xlsx", data_only=True)["Model"]
            found = np.array([[cell.value for cell in row] for row in sheet["B10:D12"]]).T[: len(expected)]
            errors.append(np.max(np.abs(found - expected) / np.ptp(Y.to_numpy(), axis=0)))
        return max(errors)

    figure("Workbook in LibreOffice: largest error, over the range", "EDM, four families", worst, "", at_most=1e-9)
