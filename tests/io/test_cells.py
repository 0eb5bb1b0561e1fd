"""What cells mean: units, bounds, durations, levels and encodings."""

import numpy as np
import pytest

import fastsurrogate as fs
from fastsurrogate.notices import collecting


@pytest.fixture
def column(tmp_path):
    def read(cells, name="x", separator=";", encoded="utf-8", **options):
        lines = [f"run{separator}{name}", *(f"{run}{separator}{cell}" for run, cell in enumerate(cells))]
        (tmp_path / "runs.csv").write_bytes("\n".join(lines).encode(encoded))
        with collecting() as notices:
            return fs.read_table(tmp_path / "runs.csv", **options)[name].tolist(), [one.code for one in notices]

    return read


@pytest.mark.parametrize("form", ["{} A", "{}A", "{}%", "{} %", "{}°C", "{} °C", "${}", "{} €", "{} m/min", "{} days"])
def test_numbers_with_one_unit_are_numbers(column, form):
    assert column([form.format(number) for number in ("5", "12,5", "-9")]) == ([5, 12.5, -9], ["units-in-cells"])


@pytest.mark.parametrize("cells", [["304L", "316L"], ["1A", "1B", "2A"], ["1 low", "2 high"], ["6061-T6", "7075-T6"]])
def test_labels_that_start_with_a_digit_stay_levels(column, cells):
    assert column(cells) == (cells, [])


def test_mixed_units_are_refused_where_they_are_used(column):
    cells, _ = column(["5 A", "9 A", "500 mA"])
    with pytest.raises(fs.CellError, match="'500 mA' is in another unit"):
        fs.ResponseSurface(degree=1).fit(np.array(cells, dtype=object)[:, None], [1, 2, 3])


def test_bounds_keep_their_sign_and_get_a_decimal_point(column):
    assert column(["< 0,05", "1,5", ">1.500,5", "<0,05"]) == (["<0.05", 1.5, ">1500.5", "<0.05"], [])


def test_among_passes_only_a_gap_is_missing(column):
    assert column(["pass", "failed", "pending", "pass"])[0] == ["pass", "failed", np.nan, "pass"]


@pytest.mark.parametrize(("name", "size"), [("time", 1), ("time (min)", 60), ("t_h", 3600)])
def test_durations_are_numbers_in_the_headers_unit(column, name, size):
    assert column(["0:30:00", "26:00:09"], name) == ([1800 / size, 93609 / size], ["durations"])


def test_spelling_tells_a_categorical_columns_levels_apart(column):
    assert column(["1.1", "1.2", "1.10"], categorical="X")[0] == ["1.1", "1.2", "1.10"]
    assert column(["1.1", "2", "2.0"], categorical="x")[0] == [1.1, 2, 2]
    assert column(["5%", "10%"], categorical="x")[0] == ["5%", "10%"]


def test_a_merge_of_levels_is_announced_and_can_be_switched_off(column):
    assert column(["Co", "CO", "Co"]) == (["Co"] * 3, ["merged-levels"])
    assert column(["Co", "CO", "Co "], merge_levels=False) == (["Co", "CO", "Co"], [])


@pytest.mark.parametrize(("mark", "other", "separator"), [(".", ",", "\t"), (",", ".", ";")])
def test_a_mark_that_may_set_off_thousands_is_not_guessed(column, mark, other, separator):
    cells = [f"1{mark}071", "431", f"2{mark}871"]
    assert "may be a decimal one" in column(cells, separator=separator)[0][0].problem
    assert column(cells, separator=separator, decimal=other)[0] == [1071, 431, 2871]
    assert column([f"1{mark}071", "4", f"2{mark}871"], separator=separator)[0] == [1.071, 4, 2.871]


@pytest.mark.parametrize(
    ("encoded", "cells"),
    [("gbk", ["粗糙度", "温度", "材料"]), ("cp1251", ["Медь", "Графит"]), ("shift_jis", ["材料", "電流", "パルス"])],
)
def test_other_code_pages(column, encoded, cells):
    assert column(cells, encoded=encoded) == (cells, ["guessed-encoding"])
    assert column(cells, encoded=encoded, encoding=encoded) == (cells, [])


@pytest.mark.parametrize("name", ["Größe", "Maß", "Öl", "Ra µm", "MRR mm³/min"])
@pytest.mark.parametrize("ending", ["", "\0" * 3, "\x1b", "\x1a"])
@pytest.mark.parametrize("encoded", ["cp1252", "utf-16", "utf-32"])
def test_few_accents_among_numbers_and_control_characters(tmp_path, name, ending, encoded):
    rows = "".join(f"{run};{run * 1.37:.2f};a{ending}\r\n" for run in range(18))
    (tmp_path / "runs.csv").write_bytes(f"run;{name};note\r\n{rows}".encode(encoded))
    assert fs.read_table(tmp_path / "runs.csv").columns[1] == name


def test_an_error_is_no_level_but_a_numbered_tool_is(column):
    assert column(["Cu", "#REF!", "Al"])[0] == ["Cu", np.nan, "Al"]
    assert column(["#1", "#2", "#1"])[0] == ["#1", "#2", "#1"]


@pytest.mark.parametrize(
    ("name", "read"), [("t (mm:ss)", [1.5, 2.25]), ("t, h", [1.5, 2.25]), ("mix", ["1:30", "2:15"])]
)
def test_two_fields_are_a_duration_only_under_a_unit_of_time(column, name, read):
    assert column(["1:30", "2:15"], name)[0] == read


def test_a_notice_about_cells_names_their_column(tmp_path):
    (tmp_path / "runs.csv").write_text("I,y\n5 A,1\n9 A,2\n")
    with collecting() as notices:
        fs.read_table(tmp_path / "runs.csv")
    assert [one.column for one in notices] == ["I"]


def test_text_that_only_happens_to_be_utf_8_is_warned_of(column):
    assert column(["铜", "石墨"], encoded="gbk")[1] == ["garbled-text"]


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-8", "not text in that encoding"), ("elvish", "no encoding named")]
)
def test_a_wrong_encoding_is_named(column, encoding, message):
    with pytest.raises(ValueError, match=message):
        column(["Größe"], encoded="cp1252", encoding=encoding)
