"""Other Gaussian processes as a careful user would set them up. Each returns a new measurement's mean and deviation."""

import warnings

import numpy as np


def scikit_learn(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    kernel = ConstantKernel(1.0, (1e-3, 1e3)) * RBF(np.ones(X.shape[1]), (1e-2, 1e3)) + WhiteKernel(0.1, (1e-8, 10))
    # Restarts change little on large tables, where each takes many seconds.
    restarts = 4 if len(y) < 500 else 0
    process = GaussianProcessRegressor(kernel, normalize_y=True, n_restarts_optimizer=restarts, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(StandardScaler(), process).fit(X, y).predict(queries, return_std=True)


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
