"""From each released version of the file format to the next."""

from typing import Any

from ..._settings import check_integer
from .saving import VERSION

Document = dict[str, Any]


def _from_1(document: Document) -> Document:
    if document["family"] == "ResponseSurface":
        degree = {"degree": document["settings"]["degree"]}
        document = document | {"functions": [one | degree for one in document["functions"]]}
    added: Document = {
        "failed": [],
        "left_out": [],
        "censoring": None,
        "pass_fail": {},
        "index": None,
        "log_floors": {},
    }
    return document | {
        "training": document["training"] | added,
        "assumed_ends": [[False, False]] * len(document["logged"]),
        "transforms": [{"name": "log" if logged else None} for logged in document["logged"]],
    }


_STEPS = {1: _from_1}


def migrated(document: Document) -> Document:
    """The document in the current format."""
    for version in range(check_integer("version", document["version"], 1, VERSION), VERSION):
        document = _STEPS[version](document)
    return document
