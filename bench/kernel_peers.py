"""Test functions, and other libraries' predictors at the hyperparameters of one of our models."""

from collections.abc import Callable
from timeit import repeat
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.linalg import solve_triangular
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import fastsurrogate as fs

jax.config.update("jax_enable_x64", True)

# Training rows and inputs.
SIZES = [(18, 3), (200, 6), (1000, 8)]


def experiment(rows: int, inputs: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A smooth response with interactions and a little noise, on the unit box."""
    random = np.random.default_rng(seed)
    X = random.random((rows, inputs))
    y = np.sin(3 * X) @ (1 / np.arange(1, inputs + 1)) + X[:, 0] * X[:, -1]
    return X, y + random.normal(scale=0.03, size=rows)


class Twin:
    """The function of a fitted `GaussianProcess(method="ml")`, rebuilt from its public attributes."""

    def __init__(self, model: fs.GaussianProcess, X: np.ndarray, y: np.ndarray) -> None:
        self.lengths = model.length_scales_.to_numpy()[0] * X.std(axis=0, ddof=1)
        self.signal, self.noise = model.signal_std_.iloc[0] ** 2, model.noise_std_.iloc[0] ** 2
        self.constant = model.predict(np.full((1, X.shape[1]), 1e9))[0]
        kernel = ConstantKernel(self.signal) * RBF(self.lengths)
        self.peer = GaussianProcessRegressor(kernel, alpha=self.noise, optimizer=None).fit(X, y - self.constant)
        self.centres = X / self.lengths

    def scikit_learn(self, points: np.ndarray, std: bool = False) -> Any:
        if not std:
            return self.peer.predict(points) + self.constant
        mean, scale = self.peer.predict(points, return_std=True)
        return mean + self.constant, np.sqrt(scale**2 + self.noise)

    def jax(self, points: np.ndarray, std: bool = False) -> Callable[[], Any]:
        """Jitted and chunked, in whichever of two ways of forming distances is quicker here."""
        centres, alpha = jnp.asarray(self.centres), jnp.asarray(self.peer.alpha_)
        inverse = jnp.asarray(solve_triangular(self.peer.L_, np.eye(len(alpha)), lower=True).T)
        chunks = jnp.asarray(points.reshape(-1, 2000, points.shape[1]))

        def by_differences(z: Any) -> Any:
            return sum((z[:, j, None] - centres[:, j]) ** 2 for j in range(z.shape[1]))

        def by_products(z: Any) -> Any:
            return (z**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * z @ centres.T

        def runner(squared_distances: Callable[[Any], Any]) -> Callable[[], Any]:
            def predict(chunk: Any) -> Any:
                k = self.signal * jnp.exp(-0.5 * squared_distances(chunk / self.lengths))
                mean = k @ alpha + self.constant
                return (mean, jnp.sqrt(self.signal + self.noise - ((k @ inverse) ** 2).sum(axis=1))) if std else mean

            mapped = jax.jit(lambda chunks: jax.lax.map(predict, chunks))
            return lambda: jax.tree.map(lambda part: np.asarray(part).ravel(), mapped(chunks))

        return min(map(runner, (by_differences, by_products)), key=lambda run: min(repeat(run, number=1, repeat=3)))
