import csv
import io
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import fastsurrogate as fs
from fastsurrogate.io.atomic import atomic

AWKWARD = ["=1+1", "+A1", "-x", "@SUM(A1)", "'=a", "'tis", "007", "1-2", "TRUE", "a,b", "c;d", 'e "f"', "g\nh", "µm"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


def through(table, path):
    fs.write_table(table, path)
    return fs.read_table(path)


@given(st.lists(st.tuples(st.floats(), st.integers(-(2**63) + 1, 2**63 - 1), st.floats(width=32)), min_size=1))
def test_numbers_keep_every_digit(folder, rows):
    table = pd.DataFrame(rows, columns=["a", "b", "c"])
    written = through(table.astype({"c": np.float32}), folder / "numbers.csv")
    assert_frame_equal(written, table, check_exact=True)


@pytest.mark.parametrize("name", ["text.csv", "text.tsv"])
def test_text_comes_back_the_same(folder, name):
    table = pd.DataFrame({"=name": AWKWARD, "2024": -np.arange(len(AWKWARD)) / 3, "ok": True})
    assert_frame_equal(through(table, folder / name), table)


def test_text_that_looks_like_numbers_stays_text(folder):
    table = pd.DataFrame({"lot": ["007", "1e5", "-3"], "x": [1, 2, 3]})
    assert_frame_equal(through(table, folder / "lots.csv"), table)


def test_no_text_cell_is_a_formula():
    stream = io.StringIO()
    fs.write_table(pd.DataFrame({"=name": AWKWARD, "kind": pd.Categorical(AWKWARD), "x": -1.5}), stream)
    rows = list(csv.reader(io.StringIO(stream.getvalue())))
    assert not [cell for row in rows for cell in row[:2] if cell[0] in "=+-@0123456789"]
    assert {row[2] for row in rows[1:]} == {"-1.5"}


def test_the_run_index_is_written_and_others_on_request(folder):
    table = pd.DataFrame({"x": [1.5, 2.5]}, index=pd.Index([7, 7], name="source_run"))
    assert_frame_equal(through(table, folder / "runs.csv"), table)
    for index, text in {False: "x\n1.5\n2.5\n", True: "pick,x\n7,1.5\n7,2.5\n"}.items():
        fs.write_table(table.rename_axis("pick"), stream := io.StringIO(), index)
        assert stream.getvalue() == text


def test_pieces_make_one_table(folder):
    table = pd.DataFrame({"n": range(50_000), "kind": ["a", None] * 25_000, "x": np.arange(50_000) / 7})
    assert_frame_equal(through((table[:0], table[:40_000], table[40_000:]), folder / "long.csv"), table)
    with pytest.raises(ValueError, match="same columns"):
        fs.write_table([table[:1], table[["x"]]], folder / "long.csv")


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def pieces():
        yield pd.DataFrame({"x": [1]})
        raise KeyboardInterrupt

    (path := tmp_path / "front.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        fs.write_table(pieces(), path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["front.csv"])


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_replaced_file_keeps_its_mode_and_links(tmp_path):
    (path := tmp_path / "private.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with atomic(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


@pytest.mark.parametrize(("name", "message"), [("", "a folder"), ("none/a.csv", "no folder"), ("a.ods", ".csv")])
def test_a_bad_path_is_named(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        fs.write_table(pd.DataFrame({"x": [1]}), tmp_path / name)
