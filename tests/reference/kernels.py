"""Kernels, Gaussian processes and LS-SVMs straight from the textbook. Points are rows."""

import numpy as np


def correlation(kernel, distances):
    """`distances` has one entry per input on its last axis, in length scales."""
    if kernel == "rbf":
        return np.exp(-0.5 * np.sum(distances**2, axis=-1))
    r = np.sqrt(5 if kernel == "matern52" else 3) * distances
    return np.prod((1 + r + (r**2 / 3 if kernel == "matern52" else 0)) * np.exp(-r), axis=-1)


def distances(a, b, training):
    """Between the rows of two DataFrames, input by input, standardised on `training`."""
    columns = []
    for name in training:
        if training[name].dtype.kind == "f":
            apart = np.abs(a[name].to_numpy()[:, None] - b[name].to_numpy())
            columns.append(apart / (training[name].std() or 1))
        else:
            variance = sum((training[name] == level).astype(float).var() for level in set(training[name]))
            columns.append((a[name].to_numpy()[:, None] != b[name].to_numpy()) * np.sqrt(2 / variance))
    return np.stack(columns, axis=-1)


def posterior(K, H, y, k, h, precision=None):
    """The mean at the columns of `k`, what the data take off the prior covariance, and what the trend adds."""
    A = H.T @ np.linalg.solve(K, H) + np.diag(np.zeros(H.shape[1]) if precision is None else precision)
    beta = np.linalg.solve(A, H.T @ np.linalg.solve(K, y))
    rest = h.T - H.T @ np.linalg.solve(K, k)
    mean = h @ beta + k.T @ np.linalg.solve(K, y - H @ beta)
    return mean, k.T @ np.linalg.solve(K, k), rest.T @ np.linalg.solve(A, rest)


def log_likelihood(K, y):
    """At the best constant."""
    ones = np.ones(len(y))
    residual = y - ones @ np.linalg.solve(K, y) / (ones @ np.linalg.solve(K, ones))
    return -0.5 * (residual @ np.linalg.solve(K, residual) + np.linalg.slogdet(2 * np.pi * K)[1])


def lssvm_kernel(a, b, training, sigma2=None, degree=None):
    def encoded(table):
        parts = []
        for name in training:
            if training[name].dtype.kind == "f":
                parts.append((table[name] - training[name].mean()) / training[name].std())
            else:
                parts += [table[name] == level for level in sorted(set(training[name]))]
        return np.array(parts, dtype=float).T

    a, b = encoded(a), encoded(b)
    return (1 + a @ b.T) ** degree if degree else np.exp(-np.sum((a[:, None] - b) ** 2, axis=-1) / (2 * sigma2))


def bordered_solve(K, y, gamma):
    """The LS-SVM's bias and α."""
    ones = np.ones((len(y), 1))
    solution = np.linalg.solve(np.block([[0, ones.T], [ones, K + np.eye(len(y)) / gamma]]), np.append(0, y))
    return solution[0], solution[1:]


def slopes(function, table, step=1e-6):
    """Central differences of `function(table)`: (rows, inputs), with 0 for a column that is not numeric."""
    columns = []
    for name in table:
        if table[name].dtype.kind == "f":
            up, down = (function(table.assign(**{name: table[name] + sign * step})) for sign in (1, -1))
            columns.append((up - down) / (2 * step))
        else:
            columns.append(np.zeros(len(table)))
    return np.stack(columns, axis=-1)
