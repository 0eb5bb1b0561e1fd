"""Fitting and validating the kernel models."""

import signal
import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
import pylibkriging
import pytest
from kernel_peers import SIZES, experiment
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastsurrogate as fs
from fastsurrogate.models.lssvm.grid_search import GAMMA_RANGE, SIGMA2_RANGE, zooming


def rmse(predicted, measured):
    return np.sqrt(np.mean((np.ravel(predicted) - np.ravel(measured)) ** 2))


def fit_race(race, work, model, rows, inputs, target, as_table=False):
    (X, y), (new_X, new_y) = experiment(rows, inputs), experiment(2000, inputs, seed=1)
    given = (pd.DataFrame(X).add_prefix("x"), pd.Series(y)) if as_table else (X, y)

    def libkriging():
        fitted = pylibkriging.Kriging(y, X, "gauss", "constant", True, "BFGS", "LL", {}, "nugget")
        return lambda points: fitted.predict(points, False)[0]

    def no_worse(ours, predict):
        return rmse(ours.predict(new_X), new_y) <= 1.1 * rmse(predict(new_X), new_y)

    race(work, f"n = {rows:,}, d = {inputs}", lambda: model.fit(*given), {"libKriging": libkriging}, no_worse, target)


@pytest.mark.parametrize(("rows", "inputs", "target"), [(18, 3, 2), (200, 6, 4), (1000, 8, 3), (53, 5, 2), (420, 4, 3)])
def test_one_start(race, rows, inputs, target):
    fit_race(race, 'Fit, "ml", one start', fs.GaussianProcess(method="ml", n_starts=1), rows, inputs, target)


def test_one_start_on_a_table(race):
    fit_race(race, 'Fit, "ml", one start, DataFrame', fs.GaussianProcess(method="ml", n_starts=1), 18, 3, 2, True)


@pytest.mark.parametrize(("rows", "inputs"), [*SIZES, (53, 5), (420, 4)])
def test_default_fit(race, rows, inputs):
    fit_race(race, "Fit, default, beside one start", fs.GaussianProcess(), rows, inputs, round(1 / 1.5, 3))


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_refitted_leave_one_out(race, method):
    runs = fs.datasets.edm()
    X, Y = runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]]
    numbers = X.assign(material=X["material"] == "Graphite").to_numpy(float)
    kernel = ConstantKernel() * RBF([1.0] * 3) + WhiteKernel(0.01)
    peer = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))

    def scikit_learn():
        with warnings.catch_warnings(action="ignore"):
            return [rmse(cross_val_predict(peer, numbers, Y[name], cv=LeaveOneOut()), Y[name]) for name in Y]

    race(
        f'Refitted leave-one-out, "{method}"',
        "EDM table, 3 responses",
        lambda: fs.cross_validate(fs.GaussianProcess(method=method), X, Y).metrics["rmse"],
        {"scikit-learn": scikit_learn},
        lambda ours, theirs: np.exp(np.log(ours / theirs).mean()) < 1.15,
        10,
    )


def test_lssvm_tuning(race):
    """The peer searches only the first of our four rounds of 7 × 7 settings."""
    (X, y), (new_X, new_y) = experiment(81, 4), experiment(2000, 4, seed=1)
    scaler = StandardScaler().fit(X)
    grid = {"alpha": 1 / np.array(zooming(GAMMA_RANGE)[0]), "gamma": 0.5 / np.array(zooming(SIGMA2_RANGE)[0])}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=LeaveOneOut(), scoring="neg_mean_squared_error")
    race(
        "LS-SVM tuning",
        "n = 81",
        lambda: fs.LSSVM().fit(X, y),
        {"scikit-learn": lambda: search.fit(scaler.transform(X), y)},
        lambda ours, theirs: (
            rmse(ours.predict(new_X), new_y) <= 1.1 * rmse(theirs.predict(scaler.transform(new_X)), new_y)
        ),
        50,
    )


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_ctrl_c(figure):
    """Python hears a timer's signal wherever it would hear Ctrl-C."""

    def longest_wait():
        heard = [time.perf_counter()]
        earlier = signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        try:
            fs.GaussianProcess().fit(*experiment(2000, 60))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier)
        return np.diff([*heard, time.perf_counter()]).max()

    fs.GaussianProcess().fit(*experiment(18, 3))
    figure("Longest wait for Ctrl-C in a fit", "n = 2,000, d = 60", longest_wait, "s", at_most=2)


LARGE_FIT = """
import sys, time, numpy as np, fastsurrogate as fs
X = np.random.default_rng(0).random((int(sys.argv[2]), 8))
y = np.sin(3 * X).sum(axis=1) + X[:, 0] * X[:, 1] + np.random.default_rng(1).normal(scale=0.05, size=len(X))
start = time.perf_counter()
model = getattr(fs, sys.argv[1])().fit(X, y)
print(time.perf_counter() - start)
model.loo()
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
"""


@pytest.fixture(scope="module", params=[("GaussianProcess", 5000), ("GaussianProcess", 10_000), ("LSSVM", 10_000)])
def large_fit(request):
    family, rows = request.param
    seconds, megabytes = subprocess.check_output([sys.executable, "-c", LARGE_FIT, family, str(rows)]).split()
    return f"`{family}`, n = {rows:,}, d = 8", float(seconds), float(megabytes), rows <= 5000


def test_large_fit_time(figure, large_fit):
    size, seconds, _, has_target = large_fit
    figure("Large fit", size, lambda: seconds, "s", at_most=60 if has_target else None)


def test_large_fit_memory(figure, large_fit):
    size, _, megabytes, has_target = large_fit
    figure("Large fit and `loo`: peak memory", size, lambda: megabytes, "MB", at_most=1000 if has_target else None)
