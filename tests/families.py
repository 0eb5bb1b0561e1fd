"""One quick model of each family and kind, for tests of what they all share."""

import pytest

import fastsurrogate as fs

FAMILIES = {
    "process": fs.GaussianProcess(),
    "lssvm": fs.LSSVM(),
    "mggp": fs.MGGP(population=40, generations=15, runs=2),
    "surface": fs.ResponseSurface(),
}
VARIANTS = FAMILIES | {
    "ml": fs.GaussianProcess(method="ml"),
    "matern": fs.GaussianProcess(kernel="matern52", trend="linear"),
    "poly": fs.LSSVM(kernel="poly"),
}

each_family = pytest.mark.parametrize("model", FAMILIES.values(), ids=FAMILIES)
each_variant = pytest.mark.parametrize("model", VARIANTS.values(), ids=VARIANTS)
