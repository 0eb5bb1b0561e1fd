import itertools

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs


def texts(notices):
    return {notice.code: notice.text for notice in notices}


def test_the_plan_and_the_analysis_name_the_same_aliases():
    with pytest.warns(fs.SurrogateWarning, match="aliased"):
        sheet = fs.taguchi.design({name: ["low", "high"] for name in "ABCDE"})
    signs = (sheet == "high") * 2 - 1
    expected = [
        (name, f"{a}*{b}")
        for name in signs
        for a, b in itertools.combinations(signs, 2)
        if abs((signs[name] * signs[a] * signs[b]).sum()) == 8
    ]
    text = texts(sheet.attrs["notices"])["aliased-effects"]
    chains = dict(chain.split(" with ") for chain in text.split(": ")[1].rstrip(".").split("; "))
    assert [(name, pair) for name in chains for pair in chains[name].split(" and ")] == expected
    with pytest.warns(fs.SurrogateWarning, match="aliased"):
        analysis = fs.taguchi.analyze(sheet, np.arange(1.0, 9))
    assert texts(analysis.notices)["aliased-effects"] == text


def test_three_level_arrays():
    def planned(count, array):
        return texts(fs.taguchi.design({name: [1, 2, 3] for name in "ABCD"[:count]}, array).attrs["notices"])

    assert "C with A*B" in planned(3, "L9")["aliased-effects"]
    assert list(planned(3, "L27")) == ["estimable", "clear-effects"]
    assert list(planned(4, "L18"))[:2] == ["estimable", "partly-aliased-effects"]


def test_a_full_factorial_has_no_aliases_even_after_a_repeat():
    X = pd.DataFrame(2 * list(itertools.product([1, 2], [1, 2, 3], "ab")))
    assert fs.taguchi.analyze(X, np.arange(1.0, 25)).notices == []


def test_a_run_with_no_reading_is_left_out_and_a_missing_repeat_is_not():
    runs = fs.datasets.turning()
    X, y = runs[["texture", "feed"]], runs[["Rz1", "Rz2", "Rz3"]].copy()
    y.iloc[4] = y.iloc[6, 0] = np.nan
    analysis = fs.taguchi.analyze(X, y, "nominal")
    assert "row 4" in texts(analysis.notices)["missing-readings"]
    expected = 10 * np.log10(y.mean(axis=1) ** 2 / y.var(axis=1)).dropna()
    pd.testing.assert_series_equal(analysis.runs["signal_to_noise"], expected, check_names=False)
