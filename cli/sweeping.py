"""`sweep`: from a table or a saved model to recommended settings."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import fastsurrogate as fs

from . import options
from .accuracy import accuracy_record, show_accuracy, validated
from .arguments import WORKBOOKS, assignments, bounds_in, check_outputs, limits_in, names_in, one_name
from .experiments import Experiments, new_model
from .recommendations import front_record, show_front
from .terminal import counted, show_json, tell

_TABLES = (".csv", ".tsv", ".txt", ".data", ".dat", *WORKBOOKS)
_SECONDS_TO_CONNECT = 10


def sweep(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table of runs, or a model file written by fit.")],
    inputs: Annotated[list[str] | None, options.names("The input columns. Required with a table.")] = None,
    minimize: Annotated[list[str] | None, options.names("What should be small.")] = None,
    maximize: Annotated[list[str] | None, options.names("What should be large.")] = None,
    limit: Annotated[list[str] | None, typer.Option(metavar="TEXT", help='A limit, as in "Ra<=8".')] = None,
    define: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FORMULA", help='A further quantity, as in "cost=0.1*a+b".')
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="One front for each level of this input.")] = None,
    confidence: Annotated[
        float | None, typer.Option(metavar="P", help="Each limit must hold with this probability, such as 0.95.")
    ] = None,
    extrapolate: Annotated[bool, typer.Option("--extrapolate", help="Also try settings unlike any run.")] = False,
    bounds: options.Bounds = None,
    points: options.Points = None,
    resolution: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Thin the front; 0.01 keeps a point per 1% box.")
    ] = None,
    search: Annotated[
        Literal["grid", "nsga2"] | None,
        typer.Option(case_sensitive=False, help="Default: a grid, unless there are too many inputs for one."),
    ] = None,
    population: Annotated[int | None, typer.Option(metavar="N", help="NSGA-II's population.")] = None,
    generations: Annotated[int | None, typer.Option(metavar="N", help="NSGA-II's generations.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Sweep on this Dask cluster.")] = None,
    responses: Annotated[list[str] | None, options.names("Responses to show beside those in the goals.")] = None,
    family: options.Family = None,
    method: options.Method = None,
    settings: options.Settings = None,
    categorical: options.Categorical = None,
    log: options.Log = None,
    no_log: options.NoLog = None,
    groups: options.Groups = None,
    folds: options.Folds = None,
    validate: options.Validate = True,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the whole front as CSV.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Find the best trade-offs between responses, within limits."""
    check_outputs([data], out=out, report=report)
    if not minimize and not maximize:
        raise ValueError("say what to improve with --minimize or --maximize")
    if resolution is not None and not 0 < resolution <= 1:
        raise ValueError(f"--resolution is a share of each objective's range, such as 0.01, not {resolution:g}")
    if search == "nsga2":
        _refuse("is for a grid, not for --search nsga2", points=points, scheduler=scheduler)
    elif search == "grid" or points is not None:
        _refuse("is for --search nsga2, not for a grid", population=population, generations=generations)
    runs = None
    if data.suffix.lower() == ".fsm" or (not inputs and data.suffix.lower() not in _TABLES):
        fitting = {"model": family, "method": method, "set": settings, "categorical": categorical, "groups": groups}
        fitting |= {"responses": responses, "log": log, "no-log": no_log}
        _refuse("is for a table of runs; a model file is already fitted", sheet=sheet, decimal=decimal, **fitting)
        model = _loaded(data)
        factors, candidates, levels = model.inputs_, model.responses_, model.levels_
        if inputs and len(names_in("--inputs", inputs, factors)) < len(factors):
            raise ValueError(f"--inputs names only some of the model's inputs, {', '.join(factors)}; leave it out")
    elif inputs:
        runs = Experiments(data, sheet, decimal, inputs)
        factors, candidates, levels = runs.inputs, runs.others, runs.text_levels()
    else:
        raise ValueError("--inputs is required with a table: name the columns that were set in each run")

    defined = assignments("--define", define)
    known = list(dict.fromkeys([*defined, *factors, *candidates]))
    goals: dict[str, Any] = {
        "minimize": names_in("--minimize", minimize, known),
        "maximize": names_in("--maximize", maximize, known),
        "limits": limits_in(limit, known),
        "define": defined,
        "by": None if by is None else one_name("--by", by, factors),
        "confidence": confidence,
    }
    needed = fs.goal_responses(factors, candidates, **goals)
    goals |= {"bounds": bounds_in(bounds, factors, levels), "resolution": resolution, "extrapolate": extrapolate}
    if runs is not None:
        named = {*needed, *runs.responses(responses), *names_in("--log", log, candidates)}
        modelled = [name for name in dict.fromkeys(runs.columns) if name in named]
        if not modelled:
            raise ValueError("the goals name no response, so there is nothing to model")
        model = new_model(family, method, settings, **runs.encodings(modelled, categorical, log, no_log))
    if confidence is not None and not hasattr(model, "predict_interval"):
        raise ValueError(f"--confidence needs a Gaussian process; {type(model).__name__} gives no deviation")

    with _cluster(scheduler) as executor:
        if runs is not None:
            runs.fitted(model, modelled, groups)
        evolution = {"population": population, "generations": generations}
        front = _search(model, search, points, executor, evolution, **goals)
    validation = validated(model, folds, validate)
    if out is not None:
        fs.write_table(front.table, out)
        tell(f"Wrote the front's {counted(len(front.table), 'setting')} to {out}.")
    if report is not None:
        fs.report(report, model, front, validation)
        tell(f"Wrote the report to {report}.")
    if as_json:
        show_json(accuracy_record(model, validation) | front_record(front))
    else:
        show_accuracy(model, validation)
        show_front(front, model, validation)


def _refuse(reason: str, **given: Any) -> None:
    for option, value in given.items():
        if value is not None:
            raise ValueError(f"--{option} {reason}")


def _loaded(path: Path) -> "fs.Model":
    try:
        return fs.load(path)
    except ValueError as error:
        hint = "" if path.suffix.lower() == ".fsm" else "; if it is a table of runs, --inputs is required"
        raise ValueError(f"{error}{hint}") from None


def _search(
    model: "fs.Model",
    search: str | None,
    points: int | None,
    executor: Executor | None,
    evolution: dict[str, Any],
    **goals: Any,
) -> "fs.Front":
    if search != "nsga2":
        try:
            return fs.sweep(model, points=points, executor=executor, **goals)
        except fs.CoarseGridError:
            if search == "grid":
                raise
            where = "" if executor is None else ", on this machine,"
            tell(f"A grid over so many inputs would be too coarse, so NSGA-II searches{where} instead.")
    return fs.nsga2(model, **{name: value for name, value in evolution.items() if value is not None}, **goals)


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install 'fastsurrogate[dask]'") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"--scheduler: cannot connect to {address} ({error})") from None
    with client:
        if not client.nthreads():
            tell(f"Waiting for a worker to join {address}.")
        yield client.get_executor()
