"""Optuna's `GPSampler` and BoTorch's log expected improvement, with their default settings, on one thread."""

import hashlib
import inspect
import warnings
from collections.abc import Callable
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd
import pytest
from suggestion_problems import Formula, Function, Pool, TradeOff, first_runs


def optuna_runs(simulator: Formula, first: np.ndarray, steps: int, objectives: int, seed: int) -> np.ndarray:
    """The settings tried in the unit cube, the first ones included. Responses after the objectives are limits."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names = [f"x{j}" for j in range(first.shape[1])]

    def run(trial: Any) -> list[float]:
        responses = simulator(np.array([trial.suggest_float(name, 0, 1) for name in names])).tolist()
        for position, value in enumerate(responses[objectives:]):
            trial.set_constraint(f"g{position}", value)
        return responses[:objectives]

    sampler = optuna.samplers.GPSampler(seed=seed, n_startup_trials=len(first))
    study = optuna.create_study(directions=["minimize"] * objectives, sampler=sampler)
    for unit in first.tolist():
        study.enqueue_trial(dict(zip(names, unit, strict=True)))
    study.optimize(run, len(first) + steps)
    return np.array([[trial.params[name] for name in names] for trial in study.trials])


def botorch_rows(pool: Pool, batch: int, seed: int) -> list[int]:
    """The rows tried, the first ones included. Levels are one-hot, and batches are filled greedily."""
    import torch
    from botorch.acquisition import LogExpectedImprovement, qLogExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.sampling import SobolQMCNormalSampler
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    X = pd.get_dummies(pool.X).to_numpy(dtype=np.float64)
    X, gain = torch.tensor((X - X.min(axis=0)) / np.ptp(X, axis=0)), torch.tensor(-pool.loss)[:, None]
    rows = pool.first_rows(seed)
    for _ in range(pool.steps // batch):
        model, best, done = SingleTaskGP(X[rows], gain[rows]), gain[rows].max(), len(rows)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        sampler = SobolQMCNormalSampler(torch.Size([64]))
        for position in range(batch):
            with torch.no_grad():
                acquisition = (
                    qLogExpectedImprovement(model, best, sampler, X_pending=X[rows[done:]])
                    if position
                    else LogExpectedImprovement(model, best)
                )
                scores = acquisition(X[:, None])
            scores[rows] = -torch.inf
            rows.append(int(scores.argmax()))
    return rows


def _kept(cache: pytest.Cache, peer: Callable[..., Any], problem: object, call: Callable[[], Any]) -> np.ndarray:
    """The peers take many minutes, so their runs are kept until the problem, code or versions change."""
    versions = [metadata.version(name) for name in ("optuna", "botorch")]
    key = "suggestions/" + hashlib.sha256(f"{problem}{inspect.getsource(peer)}{versions}".encode()).hexdigest()
    if (runs := cache.get(key, None)) is None:
        import torch

        torch.set_num_threads(1)
        with warnings.catch_warnings(action="ignore"):
            cache.set(key, runs := np.asarray(call()).tolist())
    return np.array(runs)


def on_function(cache: pytest.Cache, function: Function, seed: int) -> np.ndarray:
    first = first_runs(function.inputs, seed)
    problem = function.name, function.steps, function.noise, function.regret(first, seed).round(6).tolist()
    return _kept(
        cache, optuna_runs, problem, lambda: optuna_runs(function.simulator(seed), first, function.steps, 1, seed)
    )


def on_trade_off(cache: pytest.Cache, trade_off: TradeOff, seed: int) -> np.ndarray:
    first, objectives = first_runs(trade_off.inputs, seed), len(trade_off.reference)
    problem = trade_off.name, trade_off.steps, trade_off.responses(first).round(6).tolist()
    return _kept(
        cache, optuna_runs, problem, lambda: optuna_runs(trade_off.responses, first, trade_off.steps, objectives, seed)
    )


def on_pool(cache: pytest.Cache, pool: Pool, batch: int, seed: int) -> list[int]:
    problem = pool.name, pool.steps, batch, pool.loss[pool.first_rows(seed)].tolist()
    return _kept(cache, botorch_rows, problem, lambda: botorch_rows(pool, batch, seed)).tolist()
