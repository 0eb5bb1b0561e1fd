"""From a file to a model. Compiled code checks no bounds, so everything in the file is checked here."""

import gzip
import json
import zlib
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..._settings import check_choice, check_number
from ...data.factors import MAX_INPUTS, Factors
from ...data.levels import MAX_LEVELS
from ...data.log_inputs import LogInputs
from ...data.runs import renumbered
from ...data.training import MAX_ROWS, Training
from ..base import Model
from ..fitted import saved_numbers
from ..registry import BY_NAME
from ..scales.ranges import checked_range
from ..surrogate import Surrogate, fitted_response
from ..transforms import TRANSFORMS, Bounded, Transform
from .migrations import migrated
from .saving import FORMAT, MAX_BYTES, VERSION


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `save` wrote. A damaged file, or one in a newer format, raises `ValueError`."""
    document = _read(path)
    if document["version"] > VERSION:
        raise ValueError(
            f"{path} is in model format version {document['version']}, which is newer than this release reads "
            f"({VERSION}); upgrade fastsurrogate"
        )
    try:
        return _model(migrated(document))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"the model file {path} is damaged: {cause}") from None


def _read(path: str | PathLike[str]) -> dict[str, Any]:
    try:
        with gzip.open(path) as file:
            text = file.read(MAX_BYTES + 1)
        document = json.loads(text) if len(text) <= MAX_BYTES else None
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not a fastsurrogate model file: {error}") from None
    if len(text) > MAX_BYTES:
        raise ValueError(f"{path} unpacks to more than {MAX_BYTES >> 20} MiB, the limit for a model file")
    if not isinstance(document, dict) or document.get("format") != FORMAT or type(document.get("version")) is not int:
        raise ValueError(f"{path} is not a fastsurrogate model file")
    return document


def _model(document: dict[str, Any]) -> Model:
    check_choice("family", document["family"], BY_NAME)
    family = BY_NAME[document["family"]].model_class()
    defaults = family().get_params()
    model = family(**{k: tuple(v) if isinstance(defaults[k], tuple) else v for k, v in document["settings"].items()})
    training, responses = _training(document["training"]), []
    if (
        not len(document["transforms"])
        == len(document["functions"])
        == len(document["assumed_ends"])
        == len(training.responses)
    ):
        raise ValueError("it does not have one function for each response")
    for response, (transform, state) in enumerate(zip(document["transforms"], document["functions"], strict=True)):
        restore = partial(model._function_type.restore, state)
        responses.append(fitted_response(training, response, _transform(transform), restore))
    model._assumed_ends = [(bool(low), bool(high)) for low, high in document["assumed_ends"]]
    model._surrogate = Surrogate(training, responses)
    return model


def _transform(state: dict[str, Any]) -> Transform:
    check_choice("transform", state["name"], TRANSFORMS)
    own = state.keys() - {"name", "range", "knees"}
    transform = TRANSFORMS[state["name"]](**{key: float(saved_numbers(state, key, ())) for key in own})
    if "range" in state:
        knees = (check_number("a knee", knee, 0, ends="()") for knee in state["knees"])
        transform = Bounded(transform, *checked_range("range", state["range"]), *knees)
    if not transform.range[0] < transform.range[1]:
        raise ValueError("a transform does not rise")
    return transform


def _index(saved: list[dict[str, Any]]) -> pd.Index:
    levels = [pd.Index(level["labels"], name=level["name"]) for level in saved]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _training(saved: dict[str, Any]) -> Training:
    inputs, responses, levels, rows = saved["inputs"], saved["responses"], saved["levels"], len(saved["runs"])
    names = inputs + responses
    if not (0 < len(inputs) <= MAX_INPUTS and responses and 2 <= rows <= MAX_ROWS):
        raise ValueError("the number of inputs, responses or rows is out of range")
    if len(set(names)) < len(names) or not all(isinstance(name, str) for name in names):
        raise ValueError("the names are not distinct texts")
    codes = saved_numbers(saved, "codes", (len(inputs), rows))
    for name, values in levels.items():
        numbers = not isinstance(values[0], str) and np.isfinite(np.array(values, dtype=np.float64)).all()
        ordered = values == sorted(set(values)) and (numbers or isinstance(values[0], str))
        if not ordered or len(values) > MAX_LEVELS or not np.isin(codes[inputs.index(name)], range(len(values))).all():
            raise ValueError(f"the levels of {name!r} do not match its codes")
    shape = (len(responses), rows)
    known_std = None if saved["known_std"] is None else saved_numbers(saved, "known_std", shape, least=0.0)
    measured, runs = np.array(saved["measured"], dtype=np.float64), renumbered(saved_numbers(saved, "runs", (rows,)))
    if measured.shape != shape or np.isinf(measured).any():
        raise ValueError("'measured' has the wrong size, or a number out of range")
    censoring = None if saved["censoring"] is None else np.sign(saved_numbers(saved, "censoring", shape)).astype(int)
    index = None if saved["index"] is None else _index(saved["index"])
    if index is not None and len(index) != rows:
        raise ValueError("it does not have one label for each row")
    floors = {inputs.index(name): check_number("a floor", x, 0, ends="()") for name, x in saved["log_floors"].items()}
    if set(levels) & set(saved["log_floors"]) or not set(saved["pass_fail"]) <= set(responses):
        raise ValueError("it has a categorical input in logs, or an unknown pass/fail response")
    failed, left_out = (np.flatnonzero(np.isin(np.arange(rows), saved[key])) for key in ("failed", "left_out"))
    single = bool(saved["single"]) and len(responses) == 1
    further = known_std, index, censoring, dict(saved["pass_fail"]), failed
    factors = Factors(inputs, levels, codes, LogInputs(floors))
    training = Training(factors, codes, responses, measured, runs, single, *further).leaving_out(left_out)
    if min(len(training.rows_of(response)) for response in range(len(responses))) < 2:
        raise ValueError("a response has fewer than 2 readings")
    return training
