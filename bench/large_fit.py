"""Fit one large table in a process of its own, so that its peak memory is the fit's. Prints the figures as JSON.

Arguments: the model; a CSV file whose last column is the response, or a number of Hartmann-6 rows; the threads.
"""

import json
import resource
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

# From the queries to the prediction and its 95% interval.
Predict = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]

_STEEPNESS = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
_PEAKS = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(X: np.ndarray) -> np.ndarray:
    wells = zip([1, 1.2, 3, 3.2], _STEEPNESS, _PEAKS, strict=True)
    return -sum(depth * np.exp(-((X - peak) ** 2) @ steepness) for depth, steepness, peak in wells)


def ours(X: np.ndarray, y: np.ndarray, threads: int) -> Predict:
    import fastsurrogate as fs

    fs.set_threads(threads)
    model = fs.GaussianProcess().fit(X, y)
    return lambda queries: (model.predict(queries), *model.predict_interval(queries))


def boosting(X: np.ndarray, y: np.ndarray, threads: int) -> Predict:
    """The interval comes from the errors on 2,000 rows that are kept out of the fit."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    with threadpool_limits(threads):
        model = HistGradientBoostingRegressor(max_iter=1000, max_leaf_nodes=63, random_state=0).fit(X[2000:], y[2000:])
    reach = np.quantile(np.abs(model.predict(X[:2000]) - y[:2000]), 0.95)
    return lambda queries: tuple(model.predict(queries) + shift for shift in (0, -reach, reach))


def gpytorch(X: np.ndarray, y: np.ndarray, threads: int) -> Predict:
    """SVGP with 512 learned inducing points, and 1,000 natural-gradient steps on batches of 1,024 rows."""
    import gpytorch as gp
    import torch

    torch.set_num_threads(threads)
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    centre, scale = X.mean(axis=0), X.std(axis=0)
    inputs, target = torch.tensor((X - centre) / scale), torch.tensor((y - y.mean()) / y.std())

    class Sparse(gp.models.ApproximateGP):
        def __init__(self) -> None:
            distribution = gp.variational.NaturalVariationalDistribution(512)
            super().__init__(gp.variational.VariationalStrategy(self, inputs[:512].clone(), distribution))
            self.mean = gp.means.ConstantMean()
            self.kernel = gp.kernels.ScaleKernel(gp.kernels.RBFKernel(ard_num_dims=X.shape[1]))

        def forward(self, x: torch.Tensor) -> gp.distributions.MultivariateNormal:
            return gp.distributions.MultivariateNormal(self.mean(x), self.kernel(x))

    model, likelihood = Sparse(), gp.likelihoods.GaussianLikelihood()
    bound = gp.mlls.VariationalELBO(likelihood, model, len(y))
    natural = gp.optim.NGD(model.variational_parameters(), len(y), lr=0.1)
    adam = torch.optim.Adam([*model.hyperparameters(), *likelihood.parameters()], lr=0.02)
    for rows in torch.randint(len(y), (1000, 1024)):
        natural.zero_grad()
        adam.zero_grad()
        (-bound(model(inputs[rows]), target[rows])).backward()
        natural.step()
        adam.step()

    def predict(queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with torch.no_grad():
            found = likelihood.eval()(model.eval()(torch.tensor((queries - centre) / scale)))
        mean, reach = found.mean.numpy(), 1.96 * found.stddev.numpy()
        return tuple(y.mean() + y.std() * one for one in (mean, mean - reach, mean + reach))

    return predict


def main(model: str, table: str, threads: str) -> None:
    if table.isdecimal():
        X = np.random.default_rng(0).random((int(table) + 4000, 6))
        y = hartmann(X)
    else:
        X, y = np.hsplit(pd.read_csv(table).to_numpy(), [-1])
    (queries, X), (measured, y) = ((one[-4000:], one[:-4000]) for one in (X, y.ravel()))
    if model == "ours":
        ours(X[:300], y[:300], 1)(queries)  # Loads the compiled code.
    start = time.perf_counter()
    predict = {"ours": ours, "boosting": boosting, "gpytorch": gpytorch}[model](X, y, int(threads))
    seconds = time.perf_counter() - start
    predicted, lower, upper = predict(queries)
    figures = {
        "rows": len(y),
        "seconds": seconds,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
        "error": np.sqrt(np.mean((predicted - measured) ** 2)) / measured.std(),
        "coverage": 100 * np.mean((lower <= measured) & (measured <= upper)),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
