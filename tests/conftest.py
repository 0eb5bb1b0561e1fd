import signal

import pytest
from hypothesis import HealthCheck, settings

import fastsurrogate as fs

# The first example of a property may have to compile, so there is no deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell starts its background jobs with Ctrl-C ignored, which the processes that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def edm():
    """The EDM table's inputs and responses."""
    runs = fs.datasets.edm()
    return runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]]


@pytest.fixture(scope="session")
def edm_ml(edm):
    """The EDM paper's model. Do not change it."""
    return fs.GaussianProcess(method="ml").fit(*edm)


@pytest.fixture
def threads():
    """`set_threads`, undone after the test."""
    yield fs.set_threads
    fs.set_threads(None)
