"""Draw the EDM table's Pareto front, as the README shows it: python examples/picture.py docs/front.png"""

import sys

import fastsurrogate as fs

runs = fs.datasets.edm()
model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]])
front = fs.sweep(model, minimize=["Ra", "OC"], maximize=["MRR"], limits=["Ra <= 8", "OC <= 0.12"])
path = sys.argv[1] if len(sys.argv) > 1 else "front.png"
fs.plot.front(front).savefig(path, dpi=100)
print(f"Wrote {path}")
