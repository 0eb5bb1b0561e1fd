"""One self-contained page: the recommended settings and how far to trust them, then the evidence."""

from collections.abc import Sequence
from os import PathLike

import jinja2
import numpy as np
import pandas as pd

from .._settings import listed
from ..io.atomic import atomic
from ..models.base import Model
from ..models.validation import Validation
from ..notices import announce, collecting
from ..optimize.front import Front
from ..optimize.responses import as_models
from ..plot import style
from ..plot.words import in_a_sentence
from . import figures
from .findings import Findings, validated
from .tables import Table

# In characters: the width of the page, and the least of a column.
_PAGE_WIDTH, _NARROWEST = 105, 6


def report(
    path: str | PathLike[str],
    model: Model | list[Model],
    front: Front | None = None,
    validation: Validation | list[Validation] | None = None,
    title: str | None = None,
    *,
    next_runs: pd.DataFrame | None = None,
) -> None:
    """Write one HTML page on a fitted model, and on the settings that were found with it.

    The page makes no requests and runs no scripts. Every accuracy figure comes from refitted cross-validation.

    Parameters
    ----------
    path : str or path
        The file to write. It appears complete or not at all.
    model : Model or list of Model
        Fitted models, with different responses.
    front : Front, optional
        The result of a search on those models.
    validation : Validation or list of Validation, optional
        The result of `cross_validate` for each model, which saves doing it again.
    title : str, optional
        By default the page is named after the responses.
    next_runs : DataFrame, optional
        The result of `suggest` for those models.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface(degree=1).fit(runs[["current"]], runs["Ra"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fs.report(page := pathlib.Path(folder, "report.html"), model)
    ...     "Report on Ra" in page.read_text(encoding="utf-8")
    True
    """
    models = as_models(model)
    if front is not None:
        _check_front(models, front)
        models = sorted(front.models, key=lambda one: [own.responses_ for own in models].index(one.responses_))
    if next_runs is not None:
        style.check_kind("next_runs", next_runs, "reason", "the result of suggest")
    # Opened first, so that a bad path is refused before the long work.
    with atomic(path) as temporary:
        with collecting() as announced:
            validations = list(map(validated, models)) if validation is None else _checked(models, validation)
        announce(*announced)
        page = as_html(Findings(models, validations, front, announced, next_runs), title)
        temporary.write_text(page, encoding="utf-8", errors="replace")


def as_html(findings: Findings, title: str | None = None) -> str:
    names = [name for model in findings.models for name in model.responses_]
    subject = in_a_sentence(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more responses"])
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    templates.filters["fitting_the_page"] = _fitting_the_page
    return templates.get_template("report.html").render(
        title=title or f"Report on {subject}", findings=findings, sections=figures.sections(findings)
    )


def _fitting_the_page(table: Table) -> Table:
    def width(table: Table) -> int:
        """Words may wrap, and an interval stands under its value."""
        columns = zip(table.header, *table.rows, strict=True)
        parts = [
            [*heading.split(), *(part for cell in cells for part in (*cell.text.split(), cell.interval))]
            for heading, *cells in columns
        ]
        return sum(max(_NARROWEST, *map(len, column)) + 3 for column in parts)

    return min(table, table.turned(), key=width) if table.turns and width(table) > _PAGE_WIDTH else table


def _check_front(models: list[Model], front: Front) -> None:
    style.check_kind("front", front, "picks", "the result of sweep, optimum or nsga2")
    own, searched = ({tuple(one.responses_): one for one in group} for group in (models, front.models))
    same = own.keys() == searched.keys() and all(own[name].inputs_ == searched[name].inputs_ for name in own)

    def agrees(one: Model) -> bool:
        other = searched[tuple(one.responses_)]
        if one.ranges_ != other.ranges_:  # The search lifted an assumed range, in a copy.
            return type(one) is type(other) and one._training.table().equals(other._training.table())
        with collecting():
            return one is other or np.allclose(one.predict(front.picks), other.predict(front.picks), 1e-6, 0)

    if not same or not all(map(agrees, models)):
        raise ValueError("front was found with another model; pass front.models as the model")


def _checked(models: list[Model], given: Validation | Sequence[Validation]) -> list[Validation | None]:
    validations = list(given) if isinstance(given, Sequence) else [given]
    if len(validations) != len(models) or not all(getattr(one, "refitted", False) for one in validations):
        raise ValueError(
            "validation must come from cross_validate, one for each model, since anything else flatters it; "
            "leave it out to have it made"
        )
    for model, validation in zip(models, validations, strict=True):
        names, measured = model.responses_, validation.measured
        if measured.columns.tolist() != names or not all(
            measured[name].dropna().isin(values).all()
            for name, values in zip(names, model._training.measured, strict=True)
        ):
            raise ValueError(
                f"validation is not of the rows and responses, {listed(names)}, that the model was fitted to"
            )
    return list(validations)
