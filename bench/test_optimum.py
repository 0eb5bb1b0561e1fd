"""One objective to full precision, beside SciPy's gradient starts on our own predictor."""

import numpy as np
import pytest
from scipy.optimize import minimize

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")


def wavy_bowl(rows, inputs, seed=0):
    random = np.random.default_rng(seed)
    X, centre, waves = random.random((rows, inputs)), random.uniform(0.2, 0.8, inputs), random.normal(size=(inputs, 3))
    y = np.square(X - centre) @ random.uniform(0.5, 3, inputs) + 0.3 * np.sin(X @ waves).sum(axis=1)
    return fs.GaussianProcess().fit(X, y + 0.01 * random.normal(size=rows))


def ten_starts(model):
    predictor = model.predictor()
    starts = np.random.default_rng(0).uniform(predictor.lower, predictor.upper, (10, len(predictor.lower)))
    options = {"jac": predictor.gradient, "method": "L-BFGS-B", "bounds": np.c_[predictor.lower, predictor.upper]}
    return min(minimize(predictor.mean, start, **options).fun for start in starts)


@pytest.mark.parametrize("rows", [100, 400])
def test_one_objective(race, rows):
    model = wavy_bowl(rows, 10)
    race(
        "One objective to full precision",
        f"{rows} rows, 10 inputs",
        lambda: fs.optimum(model, minimize="y").table.y[0],
        {"SciPy, ten L-BFGS-B starts": lambda: ten_starts(model)},
        agree=lambda ours, theirs: ours <= theirs + 1e-9,
        target=2,
    )
