"""Model files: gzipped JSON that holds data and no code. docs/model-files.md describes the format."""

import gzip
import json
import zlib
from collections.abc import Mapping
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np

from .._settings import check_choice
from ..data.factors import MAX_INPUTS, MAX_LEVELS, Factors
from ..data.runs import renumbered
from ..data.training import MAX_ROWS, Training
from ..data.writing import atomic
from .fitted import saved_numbers
from .model import Model
from .transform import check_positive, modelled

FORMAT, VERSION = "fastsurrogate model", 1
MAX_BYTES = 256 * 2**20
_FAMILIES = {
    "GaussianProcess": "gaussian_process",
    "LSSVM": "lssvm",
    "MGGP": "mggp",
    "ResponseSurface": "response_surface",
}


def save(model: Model, path: str | PathLike[str]) -> None:
    training = model.training_
    family = next(kind for kind in type(model).__mro__ if kind.__name__ in _FAMILIES)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "family": family.__name__,
        "settings": {name: getattr(model, name) for name in family().get_params()},
        "training": {
            "inputs": training.factors.names,
            "levels": training.factors.levels,
            "codes": training.codes,
            "responses": training.responses,
            "measured": training.measured,
            "known_std": training.known_std,
            "runs": training.runs,
            "single": training.single,
        },
        "logged": model.logged_,
        "functions": [function.state() for function in model.fitted_],
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":"), default=_plain).encode()
    if len(text) > MAX_BYTES:
        raise ValueError(f"the model needs {len(text) >> 20:,} MiB, and a model file holds at most {MAX_BYTES >> 20}")
    with atomic(path) as temporary:
        temporary.write_bytes(gzip.compress(text, compresslevel=1, mtime=0))


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `save` wrote. A damaged file, or one in a newer format, raises `ValueError`."""
    document = _read(path)
    if document["version"] > VERSION:
        raise ValueError(
            f"{path} is in model format version {document['version']}, which is newer than this release reads "
            f"({VERSION}); upgrade fastsurrogate"
        )
    try:
        return _model(document)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"the model file {path} is damaged: {cause}") from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else list(value)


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
    check_choice("version", document["version"], (VERSION,))
    check_choice("family", document["family"], _FAMILIES)
    family = getattr(import_module(f".{_FAMILIES[document['family']]}", __package__), document["family"])
    defaults = family().get_params()
    model = family(**{k: tuple(v) if isinstance(defaults[k], tuple) else v for k, v in document["settings"].items()})
    model.training_ = training = _training(document["training"])
    model.logged_, model.fitted_ = list(map(bool, document["logged"])), []
    if not len(model.logged_) == len(document["functions"]) == len(training.responses):
        raise ValueError("it does not have one function for each response")
    for name, values, logged, state in zip(
        training.responses, training.measured, model.logged_, document["functions"], strict=True
    ):
        if logged:
            check_positive(name, values)
        model.fitted_.append(model.fitted_type.restore(state, training, modelled(values, logged)))
    return model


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
    measured, runs = saved_numbers(saved, "measured", shape), renumbered(saved_numbers(saved, "runs", (rows,)))
    single = bool(saved["single"]) and len(responses) == 1
    return Training(Factors(inputs, levels, codes), codes, responses, measured, runs, single, known_std)
