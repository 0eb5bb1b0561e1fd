"""Other Gaussian processes as a careful user would set them up.

Each returns a new measurement's mean and standard deviation. All but BoTorch are set up for noise-free data.
"""

import hashlib
import inspect
import warnings
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import numpy as np

Peer = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def cache_file(folder: Path, peer: Peer, *arrays: np.ndarray) -> Path:
    """The peers take many minutes, so their predictions are kept until the data, code or version changes."""
    code = inspect.getsource(peer) + metadata.version(peer.__name__)
    return folder / f"{hashlib.sha256(b''.join([code.encode(), *(one.tobytes() for one in arrays)])).hexdigest()}.npy"


def cached(folder: Path, peer: Peer, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    if not (file := cache_file(folder, peer, X, y, queries)).exists():
        np.save(file, peer(X, y, queries))
    return np.load(file)


def botorch(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        process = SingleTaskGP(torch.tensor(X), torch.tensor(y)[:, None], input_transform=Normalize(X.shape[1]))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(process.likelihood, process))
        posterior = process.posterior(torch.tensor(queries), observation_noise=True)
    return posterior.mean.detach().numpy().ravel(), posterior.variance.detach().sqrt().numpy().ravel()


def scikit_learn(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    kernel = ConstantKernel(1.0, (1e-3, 1e6)) * RBF(np.full(X.shape[1], X.shape[1] ** 0.5), (1e-2, 1e4))
    process = GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True, n_restarts_optimizer=3, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(StandardScaler(), process).fit(X, y).predict(queries, return_std=True)


def egobox(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from egobox import Gpx

    process = Gpx.builder(seed=0).fit(X, y)
    return process.predict(queries).ravel(), np.sqrt(process.predict_var(queries)).ravel()


def smt(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from smt.surrogate_models import KRG

    # Beyond ten inputs, each of the default ten starts takes many seconds.
    process = KRG(print_global=False, n_start=10 if X.shape[1] <= 10 else 1)
    process.set_training_values(X, y)
    with warnings.catch_warnings(action="ignore"):
        process.train()
    return process.predict_values(queries).ravel(), np.sqrt(process.predict_variances(queries)).ravel()
