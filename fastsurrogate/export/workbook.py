"""A model as a workbook with live formulas."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_range_abs
from xlsxwriter.worksheet import Worksheet

from ..data.factors import Factors
from ..io.atomic import atomic
from ..io.sheet_writing import Exact
from ..models.base import Model
from ..models.registry import family_of
from ..models.surrogate import FittedResponse, Surrogate
from .cells import Cells, formula
from .evaluation import Evaluation, std_size
from .writer import number

# An interval takes half the square of its size in cells.
MAX_INTERVAL_SIZE, MAX_CELLS = 400, 2_000_000
_FIRST_SETTING_ROW, _FIRST_LEVEL_COLUMN = 4, 3
_SETTING = {"bg_color": "#FFF2CC", "border": 1, "border_color": "#BBBBBB", "align": "right"}
_STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 14},
    "note": {"italic": True, "font_color": "#555555"},
    "heading": {"bold": True, "bottom": 1},
    "number heading": {"bold": True, "bottom": 1, "align": "right"},
    "setting": _SETTING,
    # In any other format, choosing the level 1.10 or 1-2 would enter a number or a date.
    "text setting": _SETTING | {"num_format": "@"},
    "flag": {"font_color": "#C00000", "bold": True, "indent": 1},
}


def export_workbook(model: Model, path: str | PathLike[str]) -> None:
    """Write a workbook in which anyone can type the settings and read each response. It has no macros.

    Levels are chosen from a list, and a setting outside the range of the runs is flagged. A response has its 95%
    interval too, if the model gives one and has at most 400 centres or terms.

    Parameters
    ----------
    model : Model
        Fitted, of any family. The workbook of a kernel model holds the settings of its runs.
    path : str or path
        Its name ends in ``.xlsx``.

    Examples
    --------
    >>> import fastsurrogate as fs, pathlib, tempfile
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs["Ra"])
    >>> fs.export_workbook(model, pathlib.Path(tempfile.mkdtemp()) / "model.xlsx")
    """
    if not isinstance(model, Model):
        raise ValueError(f"model must be a fitted fastsurrogate model, not {type(model).__name__}")
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"a workbook's name ends in .xlsx, and {path} does not")
    surrogate = model._surrogate
    centres = sum(np.size(getattr(one.function, "centres", ())) for one in surrogate.responses)
    if (cells := 2 * centres) > MAX_CELLS:
        raise ValueError(
            f"the workbook would have {cells:,} cells, and the limit is {MAX_CELLS:,}; export model.compact()"
        )
    with atomic(path) as temporary, xlsxwriter.Workbook(temporary) as book:
        _Front(book, surrogate, family_of(model).title, _with_intervals(surrogate, MAX_CELLS - cells)).write()


def _with_intervals(surrogate: Surrogate, spare_cells: float) -> set[str]:
    """The responses whose intervals there is room for."""
    names = set()
    for response in surrogate.responses:
        if response.function.has_std and (size := std_size(response)) <= MAX_INTERVAL_SIZE:
            if (spare_cells := spare_cells - size**2 / 2) < 0:
                break
            names.add(response.name)
    return names


class _Front:
    """The sheet that people use. The others hold each response's working."""

    def __init__(self, book: xlsxwriter.Workbook, surrogate: Surrogate, family: str, with_intervals: set[str]) -> None:
        self._book, self._surrogate, self._family, self._with_intervals = book, surrogate, family, with_intervals
        self._sheet = book.add_worksheet("Model")
        self._styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        training = surrogate.training
        # The run nearest the middle is a setting that can really be made.
        scaled = (training.codes - training.factors.centre[:, None]) / training.factors.scale[:, None]
        self._start = training.codes[:, [np.square(scaled).sum(axis=0).argmin()]].copy()

    def write(self) -> None:
        sheet, training = self._sheet, self._surrogate.training
        sheet.hide_gridlines(2)
        labels = [*training.factors.names, *map(self._label, training.responses)]
        sheet.set_column(0, 0, min(max(14, *map(len, labels)) + 2, 50))
        sheet.set_column(1, 3, 16)
        sheet.set_column(4, 4, 34)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.write_string(0, 0, f"{self._family} fitted to {training.rows:,} rows", self._styles["title"])
        sheet.write_string(1, 0, "Type the settings into the yellow cells.", self._styles["note"])
        self._headings(_FIRST_SETTING_ROW - 1, "Input", "Setting", "Lowest run", "Highest run")
        arguments = self._settings(training.factors, self._book.add_worksheet("Inputs"))
        top = _FIRST_SETTING_ROW + len(arguments) + 1
        self._headings(top, "Response", "Prediction", *(("95% from", "95% to") if self._with_intervals else ()))
        self._flag_totals(top - 1, arguments)
        flags = xl_range_abs(_FIRST_SETTING_ROW, 4, top - 1, 4)
        for position, response in enumerate(self._surrogate.responses, 1):
            self._response(top + position, response, self._book.add_worksheet(f"Response_{position}"), arguments)
            self._flag(top + position, f'IF(SUMPRODUCT(LEN({flags}))>0,"do not rely on this","")')
        note = "Confirm a prediction with a run."
        if self._with_intervals - set(training.pass_fail):
            note = f"A new measurement falls inside its interval 19 times in 20. {note}"
        sheet.write_string(top + len(training.responses) + 2, 0, note, self._styles["note"])

    def _label(self, response: str) -> str:
        passing = self._surrogate.training.pass_fail.get(response)
        return f"{response}: chance of {passing}" if passing else response

    def _headings(self, row: int, first: str, *others: str) -> None:
        self._sheet.write_string(row, 0, first, self._styles["heading"])
        self._sheet.write_row(row, 1, others, self._styles["number heading"])

    def _flag(self, row: int, expression: str) -> None:
        self._sheet.write_formula(row, 4, f"={expression}", self._styles["flag"], "")

    def _flag_totals(self, row: int, arguments: list[str]) -> None:
        """A mixture's parts can each be in range and still be no recipe. They may miss by as much as the runs do."""
        flag = '""'
        for total in self._surrogate.region.totals:
            runs = self._surrogate.training.codes[list(total.rows)].sum(axis=0)
            slack = np.quantile(np.abs(runs - total.value), 0.9) + 1e-3 * abs(total.value)
            missed = f"ABS({'+'.join(arguments[part] for part in total.rows)}-{number(total.value)})>{number(slack)}"
            flag = f'IF({missed},"the parts must add up to {total.value:g}",{flag})'
        self._flag(row, f'IFERROR({flag},"")')

    def _settings(self, factors: Factors, lists: Worksheet) -> list[str]:
        """The cells that hold each input as the number that models take, or #N/A for an empty or stray setting."""
        arguments = []
        for position, (name, code) in enumerate(zip(factors.names, self._start[:, 0].tolist(), strict=True)):
            row = _FIRST_SETTING_ROW + position
            cell, taken = f"Model!$B${row + 1}", f"Inputs!$B${position + 1}"
            self._sheet.write_string(row, 0, name)
            lists.write_string(position, 0, name)
            if levels := factors.levels.get(name):
                value = self._level_setting(row, cell, levels, levels[int(code)], lists)
                self._flag(row, f'IF(ISNUMBER({taken}),"","choose a level from the list")')
            else:
                self._sheet.write_number(row, 1, Exact(code), self._styles["setting"])
                self._sheet.write_row(row, 2, [Exact(factors.lower[position]), Exact(factors.upper[position])])
                value = f"IF(ISNUMBER({cell}),{cell},NA())"
                outside = f"OR({taken}<$C${row + 1},{taken}>$D${row + 1})"
                self._flag(row, f'IF(ISNUMBER({taken}),IF({outside},"outside the runs",""),"type a number")')
            lists.write_formula(position, 1, f'=IF({cell}="",NA(),{value})', None, "")
            arguments.append(taken)
        return arguments

    def _level_setting(self, row: int, cell: str, levels: Sequence[object], chosen: object, lists: Worksheet) -> str:
        """Offer the levels in a list, and give the formula for the number that stands for the one in `cell`."""
        own_row, is_text = row - _FIRST_SETTING_ROW, isinstance(chosen, str)
        for column, level in enumerate(levels, _FIRST_LEVEL_COLUMN):
            _write_level(lists, own_row, column, level, None)
        choices = "Inputs!" + xl_range_abs(own_row, _FIRST_LEVEL_COLUMN, own_row, _FIRST_LEVEL_COLUMN + len(levels) - 1)
        _write_level(self._sheet, row, 1, chosen, self._styles["text setting" if is_text else "setting"])
        self._sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={choices}"})
        # Unlike MATCH, EXACT minds case and knows no wildcards.
        same = f"EXACT({cell},{choices})" if is_text else f"({cell}={choices})"
        value = f"SUMPRODUCT({same}*(COLUMN({choices})-{_FIRST_LEVEL_COLUMN + 1}))" if is_text else f"{cell}+0"
        return f"IF(SUMPRODUCT(1*{same})=1,{value},NA())"

    def _response(self, row: int, response: FittedResponse, working: Worksheet, arguments: list[str]) -> None:
        evaluation = Evaluation(Cells(working, response.name), response, self._surrogate.training.factors, arguments)
        if response.name in self._with_intervals:
            predictive = response.predictive(self._start)
            results, values = evaluation.interval(0.95), [predictive.median, *predictive.interval(0.95)]
        else:
            results, values = [evaluation.prediction()], [response.predict(self._start, np.empty(1))]
        spread = np.ptp(response.training.measured[response.training.responses.index(response.name)])
        decimals = 3 - int(np.floor(np.log10(spread or abs(values[0].item()) or 1.0)))
        shown = self._book.add_format({"num_format": "0.000E+00" if abs(decimals) > 7 else f"{0:.{max(decimals, 0)}f}"})
        self._sheet.write_string(row, 0, self._label(response.name))
        for column, (result, value) in enumerate(zip(results, values, strict=True), 1):
            # The stored value is what a preview shows, or Excel before editing is enabled.
            self._sheet.write_formula(row, column, formula(result), shown, value.item())


def _write_level(sheet: Worksheet, row: int, column: int, level: object, style: object) -> None:
    if isinstance(level, str):
        sheet.write_string(row, column, level, style)  # `write` would take some text for a formula or a link.
    else:
        sheet.write(row, column, level, style)
