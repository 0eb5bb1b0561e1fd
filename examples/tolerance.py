"""A tolerance study: how many parts pass when the machine's settings drift and the model itself is uncertain?"""

import numba
import numpy as np

import fastsurrogate as fs


@numba.njit
def share_within(p, nominal, drift, limit, parts, random):
    x, passed = nominal.copy(), 0
    for _ in range(parts):
        for j in range(len(x)):
            x[j] = nominal[j] + drift[j] * random.normal()
        mean, std = p.mean_and_std(x)
        passed += mean + std * random.normal() <= limit
    return passed / parts


runs = fs.datasets.edm()
roughness = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs["Ra"]).predictor()
nominal = np.array([1.0, 6.0, 3.8])  # Graphite, 6 A, 3.8 µs.
for drift in (0.0, 0.05, 0.15):
    share = share_within(roughness, nominal, drift * nominal * [0, 1, 1], 6.0, 500_000, np.random.default_rng(0))
    print(f"Current and pulse drift by {drift:.0%}: {share:.1%} of parts have Ra ≤ 6 µm")
