"""Millions of surrogate calls inside your own `@njit` loop: simulated annealing on roughness per removal rate."""

import numba
import numpy as np

import fastsurrogate as fs


@numba.njit
def anneal(p, steps, random):
    lower, upper, means = p.lower, p.upper, np.empty(2)
    x, trial, best = lower.copy(), lower.copy(), lower.copy()
    cost = least = np.inf
    for step in range(steps):
        heat = 1e-5 ** (step / steps)
        trial[0] = random.integers(0, 2)  # The material, by its index.
        for j in range(1, len(x)):
            moved = x[j] + random.normal() * np.sqrt(heat) * (upper[j] - lower[j])
            trial[j] = min(max(moved, lower[j]), upper[j])
        roughness, rate = p.means(trial, means)
        trial_cost = roughness / rate
        if trial_cost < cost - heat * np.log(random.random()):
            x[:], cost = trial, trial_cost
            if cost < least:
                best[:], least = x, cost
    return best, least


runs = fs.datasets.edm()
model = fs.GaussianProcess(transform="log").fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
(material, current, pulse), cost = anneal(model.predictor(), 2_000_000, np.random.default_rng(0))
print(f"{model.levels_['material'][int(material)]}, {current:.2f} A, {pulse:.2f} µs: Ra / MRR = {cost:.3f}")
