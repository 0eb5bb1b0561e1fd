"""Summaries, notes and workbooks' oddities are left out, and no run is."""

import datetime
import itertools

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fastsurrogate as fs
from fastsurrogate.notices import collecting

RUNS = fs.datasets.edm()
NUMBERS = ["current", "pulse", "Ra", "MRR", "OC"]


def rows_of(table):
    return [list(table.columns), *table.astype(object).to_numpy().tolist()]


def book_of(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def noticed(path, **options):
    with collecting() as notices:
        return fs.read_table(path, **options), [one.code for one in notices]


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    def read_rows(rows):
        path = tmp_path / f"runs.{request.param}"
        if request.param == "csv":
            path.write_text("\n".join(",".join("" if c is None else str(c) for c in row) for row in rows), "utf-8")
        else:
            book_of(path, runs=rows)
        return noticed(path)

    return read_rows


def summary(statistic, *labels, runs=RUNS, digits=3):
    return [*labels, *runs[NUMBERS].agg(statistic).round(digits).tolist()]


@pytest.mark.parametrize(
    "below",
    [
        [summary("sum", None, "Gesamt")],
        [summary("sum", None, None)],
        [[], summary("mean", "平均", None, digits=1)],
        [summary("min", "Min", None), summary("max", "Max", None)],
        [summary("median", None, "médiane"), summary("std", None, "écart"), [None, "CV", 37, 45, 26, 66, 27]],
        [[None, "all", None, None, round(RUNS["Ra"].mean(), 2), round(RUNS["MRR"].sum(), 2), None]],
        [[18, "n", 18, 18, 18, 18, 18]],
        [["CV %", None, 37, 45, 26, 66, 27], summary("mean", 19, "Mean")],
        [summary("mean", "Snitt", material, runs=group) for material, group in RUNS.groupby("material")],
    ],
    ids=lambda rows: str(rows[-1][:2]),
)
def test_closing_summaries_are_left_out(read, below):
    table, codes = read(rows_of(RUNS) + below)
    assert_frame_equal(table, RUNS)
    assert codes == ["summary-rows"]


@pytest.mark.parametrize("statistic", ["sum", "mean", "std"])
def test_a_summary_with_no_label_or_gap_is_known_by_its_arithmetic(read, statistic):
    assert_frame_equal(read([*rows_of(RUNS[NUMBERS]), summary(statistic)])[0], RUNS[NUMBERS])


@pytest.mark.parametrize(
    "below",
    [
        [[None, None, None, 25.1]],
        [["tulos", 150, 10, 25.1]],
        [["Ni", 130, 5, 20.3], ["Ne", 170, 15, 30.2]],
        [["Cu", 150, 10, 25.1], ["Cu", 17.32, 4.33, 3.27]],
    ],
    ids=["lone mean", "unknown word", "extremes", "plain block"],
)
def test_summaries_of_one_response(read, below):
    readings = [20.3, 22.4, 25.9, 21.7, 24.6, 27.5, 24.8, 28.4, 30.2]
    settings = itertools.product([130, 150, 170], [5, 10, 15])
    firsts = range(1, 10) if below[0][0] == "tulos" else ["Cu", "Al", "Ti"] * 3
    rows = [[first, *pair, y] for first, pair, y in zip(firsts, settings, readings, strict=True)]
    table, codes = read([["k", "T", "t", "y"], *rows, *below])
    assert (table["y"].tolist(), codes) == (readings, ["summary-rows"])


def test_a_summary_right_under_the_header(read):
    header, *rows = rows_of(RUNS)
    assert_frame_equal(read([header, summary("mean", "all", None), *rows])[0], RUNS)


@pytest.mark.parametrize("number", ["C1", "centre", None])
@pytest.mark.parametrize("last", [(0, 0, 0, 25.5), (1, 1, 1, 34.5)])
def test_a_last_run_with_an_odd_number_is_a_run(read, number, last):
    corners = [[a, b, c, 25.5 + 5 * a + 2 * b + c + a * b] for a, b, c in itertools.product([-1, 1], repeat=3)]
    rows = [[run, *corner] for run, corner in enumerate(corners, 1)]
    table, codes = read([["run", "a", "b", "c", "y"], *rows, [number, *last]])
    assert (len(table), codes) == (9, [] if number else ["possible-summary"])


@pytest.mark.parametrize("label", ["Mittel", "{} avg", None])
def test_a_mean_under_each_group_is_left_out(read, label):
    rows = [list(RUNS.columns)[1:]]
    for material, group in RUNS.groupby("material"):
        rows += [*rows_of(group.iloc[:, 1:])[1:], summary("mean", label and label.format(material), runs=group)]
    assert_frame_equal(read([*rows, summary("mean", "all")])[0], RUNS.iloc[:, 1:])


@pytest.mark.parametrize("last", [(0, 0, 0, 25), (0, 0, 0, None), (1, 1, 1, None), (1, 1, 1, "broke"), (1, 1, 1, 34)])
@pytest.mark.parametrize("label", [None, "centre"])
def test_a_last_run_at_the_centre_or_a_corner_is_a_run(read, last, label):
    corners = [[a, b, c, 25 + 5 * a + 2 * b + c + a * b] for a, b, c in itertools.product([-1, 1], repeat=3)]
    rows = [["a", "b", "c", "y"], *corners, list(last)]
    if label:
        rows = [[kind, *row] for kind, row in zip(["kind", *["cube"] * 8, label], rows, strict=True)]
    assert len(read(rows)[0]) == 9


def test_a_last_run_needs_no_remark(read):
    rows = [
        [x, y, note]
        for x, y, note in zip([1, 2, 3] * 2, [3.1, 4.2, 5.9, 3.3, 4.6, 5.1], ["dry", "wet"] * 3, strict=True)
    ]
    assert len(read([["x", "y", "remark"], *rows, [1, 3.1, None]])[0]) == 7


def test_no_run_of_a_random_design_is_taken_for_a_summary(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(150):
        count = random.integers(5, 20)
        table = pd.DataFrame({"tool": random.choice(list("ABC"), count), "x": random.integers(-1, 2, count)})
        table["sample"] = ["".join(random.choice(list("bcdfg"), 6)) for _ in range(count)]
        table.assign(y=random.integers(10, 16, count)).to_csv(tmp_path / "runs.csv", index=False)
        assert len(fs.read_table(tmp_path / "runs.csv")) == count


@pytest.mark.parametrize(
    "below",
    [
        [[], ["Variable", "Least", "Most"], ["current", 5, 13], [], [None, None, "alpha is 1"]],
        [[], ["Measured twice"]],
        [["Operator:", "Ann"]],
        [["Factor", "Kind", "Low", "High"], ["current", "number", 5, 13]],
        [["Target", None, None, None, 5, 20, 0.1]],
        [[19], [20]],
    ],
)
def test_notes_under_the_runs_are_left_out(read, below):
    table, codes = read(rows_of(RUNS) + below)
    assert_frame_equal(table, RUNS)
    assert codes == ["notes-below"]


def test_headings_between_the_runs_are_left_out_and_the_runs_are_not(read):
    rows = rows_of(RUNS)
    assert_frame_equal(read([*rows[:10], [], ["Second day"], rows[0], *rows[10:], ["End of the trial"]])[0], RUNS)


def test_a_run_of_remarks_after_an_empty_row_ends_nothing(read):
    rows = rows_of(RUNS.iloc[:, 1:])
    assert len(read([*rows[:10], [], ["Copper", "arced", "arced"], *rows[10:]])[0]) == 19


def test_a_header_of_two_rows(read):
    top, bottom = ["run", "material", "current", "pulse", "Results", None, None], [*[None] * 4, "Ra", "MRR", "OC"]
    assert_frame_equal(read([top, bottom, *rows_of(RUNS)[1:]])[0], RUNS)


@pytest.mark.parametrize("under", [[1, 2, 3], ["a", "b", "a"]])
def test_names_that_say_too_little_get_their_groups(read, under):
    top = ["run", "material", "current", "pulse", "Ra", None, None if under[2] == 3 else "Rz"]
    table, _ = read([top, [*[None] * 4, *under], *rows_of(RUNS)[1:]])
    assert list(table)[4:] == (["Ra 1", "Ra 2", "Ra 3"] if under[2] == 3 else ["Ra a", "b", "Rz a"])


def test_the_sheet_is_the_first_visible_one_with_a_table(tmp_path):
    path = tmp_path / "runs.xlsx"
    book = book_of(path, about=[["Read me"], ["Version", 2]], old=rows_of(RUNS[:5]), new=rows_of(RUNS))
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert_frame_equal(noticed(path)[0], RUNS)
    assert len(fs.read_table(path, "old")) == 5


def test_a_workbooks_cells_are_read_as_cells(tmp_path):
    path, minutes = tmp_path / "runs.xlsx", [datetime.time(0, 30), datetime.timedelta(hours=25), datetime.time(1)]
    rows = [["tool", "t (min)", "y"], *zip(["A", None, "B"], minutes, [1.071, 431, "2,5"], strict=True), ["#N/A"] * 3]
    book = book_of(path, runs=rows)
    book["runs"].merge_cells("A2:A3")
    book.save(path)
    table = fs.read_table(path)
    assert table[:3].to_dict("list") == {"tool": ["A", "A", "B"], "t (min)": [30, 1500, 60], "y": [1.071, 431, 2.5]}
    with pytest.raises(fs.CellError, match="row 5"):
        fs.ResponseSurface(degree=1).fit(table[["t (min)"]], table["y"])


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = book_of(path := tmp_path / "runs.xlsx", runs=rows_of(RUNS))
    book["runs"]["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(ValueError, match="reaches row 1,048,576 and column 16,384"):
        fs.read_table(path)
