"""The EDM sweep as a scikit-learn user would script it, with no validation. Prints each objective's best value."""

import json
import sys
import warnings

import moocore
import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

warnings.simplefilter("ignore")
runs = pd.read_csv(sys.argv[1])
X = np.column_stack([runs["material"] == "Graphite", runs["current"], runs["pulse"]])
axes = [np.linspace(column.min(), column.max(), count) for column, count in zip(X.T, (2, 1001, 1001), strict=True)]
grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
centre, scale = X.mean(axis=0), X.std(axis=0, ddof=1)
kernel = ConstantKernel() * RBF([1.0] * 3) + WhiteKernel(0.01)
Ra, MRR, OC = (
    GaussianProcessRegressor(kernel, normalize_y=True)
    .fit((X - centre) / scale, runs[name])
    .predict((grid - centre) / scale)
    for name in ("Ra", "MRR", "OC")
)
feasible = np.column_stack([Ra, -MRR, OC])[(Ra <= 8) & (OC <= 0.12)]
best = np.abs(feasible[moocore.is_nondominated(feasible)].min(axis=0))
print(json.dumps(dict(zip(("Ra", "MRR", "OC"), best.tolist(), strict=True))))
