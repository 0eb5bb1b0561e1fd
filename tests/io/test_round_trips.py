"""Workbooks, streams, and files that grow."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fastsurrogate as fs
from fastsurrogate.io.appending import append_rows
from fastsurrogate.io.reading import pieces_as_typed

TABLE = pd.DataFrame({"=T": ["-20 °C", "=1+1", "007"], "Ra µm": [0.1 + 0.2, np.nan, 3.0], "ok": [True, False, True]})


def test_a_workbook_holds_text_as_text(tmp_path):
    fs.write_table([TABLE[:1], TABLE[1:]], path := tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(path).active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=T", *TABLE["=T"]]]
    assert_frame_equal(fs.read_table(path), TABLE, check_exact=True)


@pytest.mark.parametrize(("last", "start"), [("Größe", b"\xef\xbb\xbfa\nplain\n"), ("size", b"a\nplain\n")])
def test_only_a_file_that_needs_one_has_a_byte_order_mark(tmp_path, last, start):
    fs.write_table([pd.DataFrame({"a": [text]}) for text in ("plain", last)], path := tmp_path / "out.csv")
    assert path.read_bytes() == start + last.encode() + b"\n"


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="needs /dev/stdout")
def test_standard_output_that_is_sent_to_a_file_is_added_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    program = """
import fastsurrogate as fs, pandas
print("first")
fs.write_table(pandas.DataFrame({"a": [1]}), "/dev/stdout")
with fs.atomic("/dev/stdout") as temporary:
    temporary.write_text("last")
"""
    with log.open("a") as stream:
        subprocess.run([sys.executable, "-c", program], stdout=stream, check=True)
    assert log.read_text() == "earlier\nfirst\na\n1\nlast"


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("id,lot,x\n007,1.10,US\n0012,-1.1,us\n", "id,lot,x\n007,1.10,US\n0012,-1.1,us\n"),
        ("id;lot;x\n007;1,10;=A1\n8;-2;a, b\n", 'id,lot,x\n007,1.10,\'=A1\n8,-2,"a, b"\n'),
    ],
)
def test_cells_come_back_as_typed_but_never_as_formulas(tmp_path, typed, written):
    (path := tmp_path / "in.csv").write_text(typed)
    fs.write_table((cells for _, cells in pieces_as_typed(path)), out := io.StringIO(), verbatim=["id", "lot", "x"])
    assert out.getvalue() == written


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_added_rows_take_the_files_own_form(tmp_path, encoding):
    old = "Trials\r\n\r\ntool;x;Ra µm\r\nA;1,50;4,2\r\nB;2;n/a"
    (path := tmp_path / "runs.csv").write_bytes(old.encode(encoding))
    append_rows(pd.DataFrame({"x": [2.5, 3.0], "tool": ["Ø", "=B"], "why": "new"}), path)
    assert path.read_bytes() == f"{old}\r\nØ;2,5;\r\n'=B;3;\r\n".encode(encoding)


def test_rows_are_added_to_a_workbook_unless_that_would_harm_it(tmp_path):
    fs.write_table(TABLE, path := tmp_path / "runs.xlsx")
    append_rows(TABLE[1:], path)
    assert_frame_equal(fs.read_table(path), pd.concat([TABLE, TABLE[1:]], ignore_index=True))
    book = openpyxl.load_workbook(path)
    book.active["B3"] = "=B2*2"
    book.save(path)
    with pytest.raises(ValueError, match="formulas"):
        append_rows(TABLE, path)


def test_no_row_is_added_under_a_summary(tmp_path):
    (path := tmp_path / "runs.csv").write_text("run,y\n1,2.5\n2,4\n3,7\nall,13.5\n")
    with pytest.raises(ValueError, match="row 5, under the runs"):
        append_rows(pd.DataFrame({"run": [4]}), path)
