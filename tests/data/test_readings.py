import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs
from fastsurrogate.data.readings import read_responses
from fastsurrogate.data.wild import wild_cells

NAN = np.nan


def test_gaps_bounds_and_failures():
    readings = read_responses([1.5, ">1e3", " <= 0.05", "≥2", None, "", "Failed", "7"], 8)
    np.testing.assert_array_equal(readings.values, [[1.5, 1000, 0.05, 2, NAN, NAN, NAN, 7]])
    assert readings.censoring.tolist() == [[0, 1, -1, 1, 0, 0, 0, 0]]
    assert (readings.failed.tolist(), readings.pass_fail) == ([6], {})


@pytest.mark.parametrize(
    ("cells", "word"),
    [
        ([True, False, None], "True"),
        (pd.Series([True, False, None], dtype="boolean"), "true"),
        (["OK", "ng", NAN], "OK"),
        (pd.Series(["yes ", "No", None], dtype="category"), "yes"),
    ],
)
def test_outcomes(cells, word):
    readings = read_responses(cells, 3)
    np.testing.assert_array_equal(readings.values, [[1, 0, NAN]])
    assert readings.pass_fail == {"y": word}


@pytest.mark.parametrize("cells", [[1, 2, "about 3"], [1, 2, ">big"], [1, 2, np.inf], ["pass", "fail", "maybe"]])
def test_other_text_is_named(cells):
    with pytest.raises(fs.CellError, match="'y', row 12"):
        read_responses(pd.Series(cells, index=[10, 11, 12]), 3)


@pytest.mark.parametrize(
    ("last", "others", "is_wild"),
    [
        (2000, [160, 180, 200], True),
        (18, [160, 180, 200], True),
        (-10, [-1, 0, 1], True),
        (1000, [1, 10, 100], False),
        (0, [160, 180, 200], False),
        (260, [160, 180, 200], False),
        (9, [5], False),
    ],
)
@pytest.mark.parametrize("rows", [9, 30])
def test_a_wild_input_value(last, others, is_wild, rows):
    codes = np.append(np.resize(others, rows), last)[None].astype(float)
    assert wild_cells(codes, np.array([False])) == [(0, rows)] * is_wild
    assert wild_cells(np.append(codes, [[last]], axis=1), np.array([False])) == []
