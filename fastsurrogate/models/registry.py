"""The model families. Files, the command line and `compare` all read this one list, which imports none of them."""

from importlib import import_module
from typing import NamedTuple


class Family(NamedTuple):
    """`name` is the class in `package`'s `model` module, `key` its name on the command line, and `title` in text."""

    name: str
    key: str
    package: str
    title: str

    def model_class(self) -> type:
        return getattr(import_module(f".{self.package}.model", __package__), self.name)


FAMILIES = (
    Family("GaussianProcess", "gp", "gaussian_process", "Gaussian process"),
    Family("LSSVM", "lssvm", "lssvm", "LS-SVM"),
    Family("MGGP", "mggp", "mggp", "MGGP"),
    Family("ResponseSurface", "surface", "response_surface", "Response surface"),
)
BY_NAME = {family.name: family for family in FAMILIES}
BY_KEY = {family.key: family for family in FAMILIES}


def family_of(model: object) -> Family:
    """A subclass belongs to the family that it extends."""
    return next(BY_NAME[kind.__name__] for kind in type(model).__mro__ if kind.__name__ in BY_NAME)
