"""The arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fastsurrogate.models.registry import BY_KEY


def names(text: str) -> Any:
    return typer.Option(metavar="NAMES", help=text)


Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table of runs: CSV, TSV or xlsx.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file written by fit.")]
Inputs = Annotated[list[str], names("The input columns, comma-separated or repeated.")]
Responses = Annotated[list[str], names("The response columns.")]
Categorical = Annotated[list[str] | None, names("Numeric inputs whose values are only labels.")]
Log = Annotated[list[str] | None, names("Responses to fit in logs. Default: those that call for it.")]
NoLog = Annotated[list[str] | None, names("Responses never to fit in logs.")]
Groups = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Rows with one label in this column stay together in validation.")
]
FamilyKey = StrEnum("FamilyKey", list(BY_KEY))  # type: ignore[misc]
Family = Annotated[
    FamilyKey | None,
    typer.Option("--model", case_sensitive=False, help="The kind of model. Default: gp, a Gaussian process."),
]
Method = Annotated[
    Literal["bayes", "ml"] | None,
    typer.Option(case_sensitive=False, help="How a Gaussian process is fitted. Default: bayes."),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of the model, as in kernel=matern52.")
]
Folds = Annotated[
    int | None, typer.Option(min=2, metavar="N", help="Folds of validation. Default: one per run up to 50, else 10.")
]
Validate = Annotated[bool, typer.Option(help="Cross-validate the model, and say how good it is.")]
Points = Annotated[int | None, typer.Option(min=2, metavar="N", help="Grid values per numeric input.")]
Bounds = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=...", help="A range 5:9, steps 1:10:1, allowed values 0.2,0.4 or one value."),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet. Default: the first.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, typer.Option(help="The file's decimal mark, where it leaves doubt.")
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result to this file.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a self-contained HTML report.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, for scripts.")]

DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}
