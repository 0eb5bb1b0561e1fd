"""The arguments that several commands share. A dataclass is a group of them."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fastsurrogate.models.registry import BY_KEY

from .arguments import whole_and_parts

# The headings under which the help lists rarer options.
FILE, READINGS, MODEL, GOALS, SEARCH = "The file", "The readings", "The model", "The goals", "The search"


def option(metavar: str, text: str, heading: str | None = None, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=heading, show_default=False, **more)


def names(text: str, heading: str | None = None) -> Any:
    return option("NAMES", text, heading)


def flag(name: str, text: str, heading: str | None = None) -> Any:
    return typer.Option(name, help=text, rich_help_panel=heading, show_default=False)


FamilyKey = StrEnum("FamilyKey", list(BY_KEY))  # type: ignore[misc]

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table of runs: CSV, TSV or xlsx.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file written by fit.")]
Inputs = Annotated[list[str], names("The input columns, as in a,b,c.")]
Responses = Annotated[list[str], names("The response columns.")]
Bounds = Annotated[list[str] | None, option("NAME=...", "A range 5:9, steps 1:10:1, or values 0.2,0.4.")]
Folds = Annotated[int | None, option("N", "Folds of validation. Default: one per run up to 50, else 10.", MODEL, min=2)]
Out = Annotated[Path | None, option("FILE", "Write the result to this .csv or .xlsx file.")]
Report = Annotated[Path | None, option("FILE", "Write a self-contained HTML report.")]
Json = Annotated[bool, flag("--json", "Print the result as JSON, for scripts.")]


@dataclass(frozen=True)
class Reading:
    """How a file is read."""

    sheet: Annotated[str | None, option("NAME", "The workbook's sheet. Default: the one with the table.", FILE)] = None
    decimal: Annotated[
        Literal["point", "comma"] | None, option("point|comma", "The decimal mark, where the file leaves doubt.", FILE)
    ] = None
    encoding: Annotated[str | None, option("NAME", "The text's encoding, such as gbk. Default: detected.", FILE)] = None
    missing: Annotated[list[str] | None, option("WORD", "A further word that means no reading.", FILE)] = None
    no_merge_levels: Annotated[
        bool, flag("--no-merge-levels", "Keep apart levels that differ only by case or spaces.", FILE)
    ] = False

    def keywords(self) -> dict[str, Any]:
        """For `read_table` and `read_pieces`."""
        return {
            "sheet": self.sheet,
            "decimal": {"point": ".", "comma": ",", None: None}[self.decimal],
            "encoding": self.encoding,
            "missing": whole_and_parts(self.missing),
            "merge_levels": not self.no_merge_levels,
        }


@dataclass(frozen=True)
class Columns:
    """What the columns mean, to every kind of model."""

    categorical: Annotated[list[str] | None, names("Numeric inputs whose values are only labels.", READINGS)] = None
    log: Annotated[
        list[str] | None, names("Responses and inputs to model in logs. Default: by the evidence.", READINGS)
    ] = None
    no_log: Annotated[list[str] | None, names("Those to model on their own scale.", READINGS)] = None
    range: Annotated[
        list[str] | None, option("NAME=LOW:HIGH", "What a response can be; leave out an end that is open.", READINGS)
    ] = None
    keep_outliers: Annotated[bool, flag("--keep-outliers", "Discount no reading, however odd.", READINGS)] = False
    groups: Annotated[
        str | None, option("COLUMN", "Rows with one label in this column stay together in validation.", READINGS)
    ] = None


@dataclass(frozen=True)
class Family:
    """The kind of model and its settings."""

    model: Annotated[
        FamilyKey | None, option("|".join(BY_KEY), "Default: gp, a Gaussian process.", MODEL, case_sensitive=False)
    ] = None
    method: Annotated[
        Literal["bayes", "ml"] | None,
        option("bayes|ml", "How a Gaussian process is fitted. Default: bayes.", MODEL, case_sensitive=False),
    ] = None
    set: Annotated[list[str] | None, option("NAME=VALUE", "A setting of the model, as in kernel=matern52.", MODEL)] = (
        None
    )


@dataclass(frozen=True)
class Validating:
    folds: Folds = None
    validate: Annotated[
        bool, flag("--validate/--no-validate", "Cross-validate the model, and say how good it is.", MODEL)
    ] = True


@dataclass(frozen=True)
class Goals:
    """What a search or a suggestion is asked for."""

    minimize: Annotated[list[str] | None, names("What should be small.")] = None
    maximize: Annotated[list[str] | None, names("What should be large.")] = None
    target: Annotated[list[str] | None, option("NAME=VALUE", "What should be near a value.")] = None
    limit: Annotated[list[str] | None, option("TEXT", 'A limit, as in "Ra<=8". Limits alone are a goal too.')] = None
    bounds: Bounds = None
    define: Annotated[list[str] | None, option("NAME=FORMULA", 'A further quantity, as in "cost=0.1*a+b".', GOALS)] = (
        None
    )
    confidence: Annotated[float | None, option("P", "The chance with which each limit must hold.")] = None
    tolerance: Annotated[
        list[str] | None, option("NAME=STD", "The standard deviation with which an input scatters in use.", GOALS)
    ] = None
    mixture: Annotated[
        list[str] | None, option("NAMES=TOTAL", "Parts that add up, as in a,b,c=100. Default: as in the runs.", GOALS)
    ] = None
    by: Annotated[str | None, option("NAME", "One result for each level of this input.", GOALS)] = None
    extrapolate: Annotated[bool, flag("--extrapolate", "Also try settings unlike any run.", GOALS)] = False
    responses: Annotated[list[str] | None, names("Responses to model beside those in the goals.", GOALS)] = None

    @property
    def asks_something(self) -> bool:
        return any((self.minimize, self.maximize, self.target, self.limit))
