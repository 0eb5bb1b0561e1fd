"""The EDM study: a Gaussian process per response, its validation, and the constrained Pareto set."""

import fastsurrogate as fs

runs = fs.datasets.edm()
X, Y = runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]]

model = fs.GaussianProcess(method="ml").fit(X, Y)
print(model.summary(), end="\n\n")

# The closed form holds the hyperparameters, and so looks better than the model is.
print(model.loo(), fs.cross_validate(model, X, Y), sep="\n\n", end="\n\n")

for by in (None, "material"):
    front = fs.sweep(model, points=51, minimize=["Ra", "OC"], maximize=["MRR"], limits=["Ra <= 8", "OC <= 0.12"], by=by)
    print(f"{front.evaluated:,} settings, {front.feasible:,} feasible, {len(front.table):,} on the front")
    print(front.picks.round(3).to_string(), end="\n\n")
