import logging

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import fastsurrogate as fs
from fastsurrogate.data.training import read_training
from fastsurrogate.io.sources import parsing, workbooks

CLEAN = "tool,speed,Ra\nSteel,100,4.2\nBrass,150,0.125\nSteel,200,-6.5\nBrass,250,7\n"
TABLE = pd.DataFrame({"tool": ["Steel", "Brass"] * 2, "speed": [100, 150, 200, 250], "Ra": [4.2, 0.125, -6.5, 7]})
SEMICOLONS = CLEAN.replace(",", ";")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "runs.csv").write_bytes(text.encode(encoding))
        return tmp_path / "runs.csv"

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(parsing, "BLOCK_CHARACTERS", 100)


def train(table):
    return read_training(table[["tool", "speed"]], table["Ra"])


SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "single spaces": CLEAN.replace(",", " "),
    "aligned": TABLE.to_string(index=False),
    "aligned with tabs": CLEAN.replace(",", "\t").replace("Brass", "Brass\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", "   ").replace(".", ","),
    "decimal commas in quotes": TABLE.to_csv(index=False, decimal=","),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "title": "Trials of May\n" + CLEAN,
    "title with commas": "Trials, lab 3, May\n" + CLEAN,
    "title from a spreadsheet": "Trials of May;;\n;;\n" + SEMICOLONS,
    "details above": "Operator,Ann\nRuns,4\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "group names above": "Inputs,Inputs,Result\n" + CLEAN,
    "units": f"{HEADER}\n-,1/min,µm\n{BODY}",
    "no units": f"{HEADER}\n,-,-\n{BODY}",
    "title and units": f"Trials\n\n{HEADER}\n,[m/min],\n{BODY}",
    "empty rows": f"\n\n{HEADER}\n\n" + BODY.replace("4.2\n", "4.2\n,,\n  \n\u00a0,\t,\n") + ",,,,,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "separators after the data only": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "spaces around cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "hard spaces": CLEAN.replace("100", "100\u00a0").replace("Steel", "\u00a0Steel"),
    "all quoted": TABLE.to_csv(index=False, quoting=1).replace(",", ", "),
    "levels spelled loosely": CLEAN.replace("Steel,200", "ST EEL,200"),
    "full-width digits": CLEAN.replace("4.2", "４．２"),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_as_people_save_it_equals_the_clean_one(saved, form):
    assert_frame_equal(fs.read_table(saved(SAME[form])), TABLE, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Ra (µm)", "T °C", "Rauheit Ø", "débit mm³/min", "cost €"])
def test_encodings(saved, encoding, name):
    assert_frame_equal(fs.read_table(saved(CLEAN.replace("Ra", name), encoding)), TABLE.rename(columns={"Ra": name}))


@pytest.mark.parametrize(
    "text",
    [
        "feed, mm;Ra, µm\n1,5;2,5\n3,5;4,5\n",
        '"feed, mm","Ra,\nµm"\n1.5,2.5\n3.5,4.5\n',
        "feed, mm   Ra, µm\n     1.5      2.5\n     3.5      4.5\n",
    ],
)
def test_names_may_hold_commas_and_spaces(saved, text):
    assert fs.read_table(saved(text)).to_dict("list") == {"feed, mm": [1.5, 3.5], "Ra, µm": [2.5, 4.5]}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("feed rate\n1,5\n2,5\n", {"feed rate": [1.5, 2.5]}),
        ("tool kind\nhard steel\nsoft brass\nwood\nlead\nzinc\n", None),
        ("a,b\nNone,NA\nlow,EU\n", {"a": ["None", "low"], "b": ["NA", "EU"]}),
        (",a,y\n-,s,kg\n0,2,3\n1,5,6\n", {"column 1": [0, 1], "a": [2, 5], "y": [3, 6]}),
        ("Date:,May\nOperator:,Ann\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("NAME,kind,x\nTYPE,DATA,DATA\n0,a,5\n1,b,6\n", {"NAME": [0, 1], "kind": ["a", "b"], "x": [5, 6]}),
        ("# x y\n1e0 2e0\n3e0 4e0\n", {"x": [1, 3], "y": [2, 4]}),
        ("feed rate Ra (um)\n      0.1     2.5\n", {"feed rate": [0.1], "Ra (um)": [2.5]}),
        ("feed rate Ra (um)\n0.1       2.5\n", {"feed rate": [0.1], "Ra (um)": [2.5]}),
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("a,b\n", {"a": [], "b": []}),
        (",a\n0,5\n1,6\n", {"column 1": [0, 1], "a": [5, 6]}),
        ("0,1\n5,6\n", {"0": [5], "1": [6]}),
        ("run,10,20\n1,5,6\n2,7,8\n", {"run": [1, 2], "10": [5, 7], "20": [6, 8]}),
        ("a,b\n1,TRUE\n2,false \n", {"a": [1, 2], "b": [True, False]}),
        ('a,b\n1,"1,234.5"\n2,"2,000"\n', {"a": [1, 2], "b": [1234.5, 2000]}),
        ("a;b\n0,5;1.234,5\n2;2 000\n", {"a": [0.5, 2], "b": [1234.5, 2000]}),
        ("a;b\n1;1,234\n2;2,345\n", {"a": [1, 2], "b": [1.234, 2.345]}),
        ("a;b\n1,5;0.5\n2,5;1.125\n3,5;1\n", {"a": [1.5, 2.5, 3.5], "b": [0.5, 1.125, 1]}),
    ],
)
def test_unusual_tables(saved, text, columns):
    names, *cells = text.splitlines()
    assert fs.read_table(saved(text)).to_dict("list") == (columns or {names: cells})


@pytest.mark.parametrize("stray", ['"4,2"', "inf", "about 5"])
@pytest.mark.parametrize(("column", "cell", "position"), [("speed", "100", 0), ("Ra", "-6.5", 2)])
def test_a_stray_cell_is_refused_where_it_is_used(saved, stray, column, cell, position):
    text = "Title\n\n" + CLEAN.replace("150", "150.5").replace("250", "250.5").replace(cell, stray)
    with pytest.raises(fs.CellError, match=f"column '{column}', row {position + 4}") as raised:
        train(fs.read_table(saved(text)))
    assert (raised.value.position, raised.value.row) == (position, position + 4)


@pytest.mark.parametrize("word", ["", " ", "n/a", "-", "PENDING", "failed", "#DIV/0!", "spilt"])
def test_a_word_for_a_gap_is_a_missing_reading_but_no_setting(saved, word):
    table = fs.read_table(saved(CLEAN.replace("0.125", word)), missing="Spilt")
    assert_frame_equal(table, TABLE.replace(0.125, np.nan))
    assert table.attrs.get("failed") == ({"Ra": [1]} if word == "failed" else None)
    with pytest.raises(fs.CellError, match="column 'speed', row 3"):
        train(fs.read_table(saved(CLEAN.replace("150", word)), missing="Spilt"))


def test_mostly_missing_numbers_do_not_become_levels(saved):
    with pytest.raises(fs.CellError, match="'speed'"):
        train(fs.read_table(saved("tool,speed,Ra\nA,1,1\nB,n/a,2\nA,n/a,3\nB,n/a,4\n")))


def test_unused_columns_may_hold_anything(saved):
    extras = ["notes,cost,notes", '"a, b\nc","1,200",', '3" pipe,n/a,2024-01-02', "", "=1+1,7,x; y"]
    text = "".join(f"{line},{extra}\n" for line, extra in zip(CLEAN.splitlines(), extras, strict=True))
    assert_frame_equal(train(fs.read_table(saved(text))).table(), train(TABLE).table())


@pytest.mark.parametrize(("separator", "cell", "decimal"), [("\t", "1,500", "."), (";", "1.500", ",")])
def test_a_number_with_two_readings_is_refused_until_the_mark_is_stated(saved, separator, cell, decimal):
    path = saved(CLEAN.replace(",", separator).replace(".", decimal).replace("150", cell))
    with pytest.raises(fs.CellError, match=f"'speed'.*{cell}"):
        train(fs.read_table(path))
    assert fs.read_table(path, decimal=decimal)["speed"].tolist() == [100, 1500, 200, 250]


@pytest.mark.parametrize(
    "run", ["Steel,n/a,n/a", "Steel,failed,failed", "Lead,,", "Lead,chipped,chipped", "Lead,5 m/s,3 µm"]
)
def test_a_first_run_without_numbers_is_not_taken_for_units(saved, run):
    assert len(fs.read_table(saved(f"{HEADER}\n{run}\n{BODY}"))) == 5


def test_a_units_row_is_announced(saved, caplog):
    with caplog.at_level(logging.INFO, "fastsurrogate"):
        assert fs.read_table(saved(SAME["units"]), file_rows=True).index.tolist() == [3, 4, 5, 6]
    assert "Row 2" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (BODY, "no header above row 1"),
        (CLEAN.replace("4.2", "4,2"), "row 2: it has 4 cells"),
        (CLEAN.replace("6.5", "6,5"), "row 4: it has 4 cells"),
        ("a,b\n1,2,5\n2,4\n3,6\n", "row 2: it has 3 cells"),
        (CLEAN.replace(".", ",").replace("7", "7,5"), "row 2"),
        (CLEAN.replace("\n", ",\n").replace("6.5", "6,5"), "row 4: it has 5 cells"),
        (CLEAN.replace(",", "  ").replace("150", "   "), "row 3: it has 2 cells"),
        (CLEAN + BODY + "Mean,175,3.3\n", "row 10 is labelled 'Mean'"),
        (CLEAN.replace("Steel,200", '"Steel,200'), "row 4: a quotation mark"),
        ('a,b,note\n1,2,dry\n3,4,"\n5,6,"\n7,8,wet\n', "row 3: a quotation mark"),
        (",".join(f"x{n}" for n in range(20_000)) + "\n", "limit is 16,384"),
    ],
    ids=lambda value: value[:20],
)
def test_an_ambiguous_file_is_refused_with_its_row(saved, text, message):
    with pytest.raises(ValueError, match=f"runs.csv: .*{message}"):
        fs.read_table(saved(text))


def test_files_that_are_no_tables(tmp_path):
    (tmp_path / "picture.csv").write_bytes(bytes(range(256)) * 9)
    (tmp_path / "broken.xlsx").write_text(CLEAN)
    for name, message in {"picture.csv": "not text", "broken.xlsx": "not a workbook", "none.csv": "No such"}.items():
        with pytest.raises(ValueError, match=message):
            fs.read_table(tmp_path / name)


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Runs")
    for row in [[], [None, "Trials"], [None, *TABLE], [None, None, "m/min", "µm"]]:
        sheet.append(row)
    for row in TABLE.itertuples(index=False):
        sheet.append([None, *row])
    other = book.create_sheet("Other")
    other.append(["a"])
    other.append([1 / 3])
    book.save(path := tmp_path / "runs.XLSX")
    assert_frame_equal(fs.read_table(path), TABLE, check_exact=True)
    assert fs.read_table(path, "Runs", file_rows=True).index.tolist() == [5, 6, 7, 8]
    assert fs.read_table(path, "other")["a"].tolist() == fs.read_table(path, 2)["a"].tolist() == [1 / 3]
    with pytest.raises(ValueError, match=r"no sheet named 'Rums'.*'Runs'"):
        fs.read_table(path, "Rums")


def test_blocks_change_nothing(saved, monkeypatch):
    lines = [f'{n},{n / 7},{f"{n:03}" if n < 20 else "lot"},"a\nb"\n' + "\n" * (n % 9 == 0) for n in range(60)]
    path = saved("n,x,lot,note\n" + "".join(lines))
    whole = fs.read_table(path, file_rows=True)
    monkeypatch.setattr(parsing, "BLOCK_CHARACTERS", 100)
    assert_frame_equal(fs.read_table(path, file_rows=True), whole, check_exact=True)
    pieces = list(fs.read_pieces(path))
    assert len(pieces) > 5
    assert_frame_equal(pd.concat(pieces).drop(columns="lot"), whole.drop(columns="lot"), check_exact=True)


@pytest.mark.parametrize("block", [2000, 1 << 21])
def test_levels_of_a_long_table(saved, monkeypatch, block):
    monkeypatch.setattr(parsing, "BLOCK_CHARACTERS", block)
    path = saved("kind,on,x\n" + "Steel,TRUE,1\n" * 400 + "\n,FALSE,2\n" * 400 + "steel ,TRUE,3\nLead,TRUE,4\n")
    kinds = ["Steel"] * 400 + [None] * 400 + ["Steel", "Lead"]
    x = np.repeat([1, 2, 3, 4], [400, 400, 1, 1])
    assert_frame_equal(fs.read_table(path), pd.DataFrame({"kind": kinds, "on": x != 2, "x": x}))


@pytest.mark.parametrize("read", [fs.read_table, lambda path: list(fs.read_pieces(path))])
def test_rows_are_counted_across_blocks(saved, small_blocks, read):
    with pytest.raises(ValueError, match="row 202: it has 3 cells"):
        read(saved("a,b\n" + "1,2\n\n" * 100 + "1,2,5\n"))


def test_pieces_decode_a_file_whose_first_accent_comes_late(saved):
    *_, last = fs.read_pieces(saved("a,b\n" + f"1,{'x' * 1000}\n" * 5000 + "2,Größe\n", "cp1252"))
    assert last["b"].iloc[-1] == "Größe"


def test_nuls_may_pad_a_cell_but_not_stand_inside_it(saved):
    assert fs.read_table(saved("a,b\nx\0\0,3\nx,5\0")).to_dict("list") == {"a": ["x", "x"], "b": [3, 5]}
    with pytest.raises(ValueError, match="NUL"):
        fs.read_table(saved("a,b\n1\x002,3\n4,5\n"))


def test_among_semicolons_a_point_may_set_off_thousands(saved):
    table = fs.read_table(saved("speed;wear\n500;15\n1.000;16\n2.000;21\n"))
    with pytest.raises(fs.CellError, match=r"'1\.000' may be a decimal one"):
        fs.ResponseSurface(degree=1).fit(table[["speed"]], table["wear"])


def test_a_sheet_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_SHEET_CELLS", 100)
    pd.DataFrame({"a": [1, 2]}).to_excel(tmp_path / "runs.xlsx", startrow=50)
    with pytest.raises(ValueError, match="reaches row 53 and column 2"):
        fs.read_table(tmp_path / "runs.xlsx")


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 3), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("  ", "."), ("\t", ",")]),
    st.sampled_from(["", "A title\n", "A title\n\n"]),
    st.booleans(),
)
def test_any_numbers_in_any_layout(tmp_path_factory, numbers, marks, title, units):
    separator, decimal = marks
    rows = [["a", "b (mm)", "c"], *[["mm", "s", "kg"]] * units]
    rows += [[f"{number:.17e}".replace(".", decimal) for number in row] for row in numbers]
    path = tmp_path_factory.mktemp("layouts") / "runs.txt"
    path.write_text(title + "\n".join(map(separator.join, rows)))
    table = fs.read_table(path)
    assert table.columns.tolist() == rows[0]
    assert np.array_equal(table, numbers)
