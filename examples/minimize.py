"""A surrogate as the objective of `scipy.optimize`: the smoothest finish with graphite at a removal rate of 12."""

from scipy.optimize import NonlinearConstraint, minimize

import fastsurrogate as fs

runs = fs.datasets.edm()
model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
roughness, rate = model.predictor("Ra"), model.predictor("MRR")

graphite = model.levels_["material"].index("Graphite")
bounds = [(graphite, graphite), *zip(roughness.lower[1:], roughness.upper[1:], strict=True)]
fast_enough = NonlinearConstraint(rate.mean, 12, float("inf"), jac=rate.gradient)
best = minimize(roughness.mean, [graphite, 9, 4], jac=roughness.gradient, bounds=bounds, constraints=fast_enough)
print(f"current {best.x[1]:.2f} A, pulse {best.x[2]:.2f} µs: Ra {best.fun:.2f} ± {roughness.std(best.x):.2f} µm")
