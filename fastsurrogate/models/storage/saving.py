"""From a model to a file."""

import gzip
import json
import math
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ...io.atomic import atomic
from ..parameters import Parameters
from ..registry import family_of
from ..surrogate import Surrogate

FORMAT, VERSION = "fastsurrogate model", 2
MAX_BYTES = 256 * 2**20


def save(
    model: Parameters, surrogate: Surrogate, assumed_ends: list[tuple[bool, bool]], path: str | PathLike[str]
) -> None:
    training = surrogate.training
    family = family_of(model).model_class()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "family": family.__name__,
        "settings": {name: _open_ended(vars(model)[name]) for name in family().get_params()},
        "training": {
            "inputs": training.factors.names,
            "levels": training.factors.levels,
            "codes": training.codes,
            "responses": training.responses,
            "measured": np.where(np.isnan(training.measured), np.array(None), training.measured),
            "censoring": training.censoring,
            "failed": training.failed,
            "left_out": training.left_out,
            "pass_fail": training.pass_fail,
            "index": None if training.index is None else _levels(training.index),
            "log_floors": {training.factors.names[k]: floor for k, floor in training.log_inputs.floors.items()},
            "known_std": training.known_std,
            "runs": training.runs,
            "single": training.single,
        },
        "transforms": [response.transform.state() for response in surrogate.responses],
        "assumed_ends": assumed_ends,
        "functions": [response.function.state() for response in surrogate.responses],
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":"), default=_plain).encode()
    if len(text) > MAX_BYTES:
        raise ValueError(f"the model needs {len(text) >> 20:,} MiB, and a model file holds at most {MAX_BYTES >> 20}")
    with atomic(path) as temporary:
        temporary.write_bytes(gzip.compress(text, compresslevel=1, mtime=0))


def _open_ended(setting: object) -> object:
    """With None for an infinite end of a range, which JSON cannot hold."""
    if isinstance(setting, Mapping):
        return {key: _open_ended(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple | np.ndarray):
        return list(map(_open_ended, setting))
    return None if isinstance(setting, float) and math.isinf(setting) else setting


def _levels(index: pd.Index) -> list[dict[str, object]]:
    levels = map(index.get_level_values, range(index.nlevels))
    return [{"name": _label(level.name), "labels": list(map(_label, level.tolist()))} for level in levels]


def _label(label: object) -> int | str | None:
    return label if label is None or isinstance(label, int) else str(label)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else list(value)
