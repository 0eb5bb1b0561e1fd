"""The model families. Files, the command line and `compare` all read this one list, which imports none of them."""

from importlib import import_module
from typing import NamedTuple


class Family(NamedTuple):
    """`name` is the class in `package`'s `model` module, and `key` its name on the command line."""

    name: str
    key: str
    package: str

    def model_class(self) -> type:
        return getattr(import_module(f".{self.package}.model", __package__), self.name)


FAMILIES = (
    Family("GaussianProcess", "gp", "gaussian_process"),
    Family("LSSVM", "lssvm", "lssvm"),
    Family("MGGP", "mggp", "mggp"),
    Family("ResponseSurface", "surface", "response_surface"),
)
BY_NAME = {family.name: family for family in FAMILIES}
BY_KEY = {family.key: family for family in FAMILIES}
