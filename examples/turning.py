"""The turning study both ways: as published, where copies of the test runs are trained on, and honestly."""

import numpy as np

import fastsurrogate as fs

INPUTS = ["texture", "speed", "feed", "depth"]
runs = fs.datasets.turning()[[*INPUTS, "Rz"]]

print(fs.taguchi.analyze(runs[INPUTS], runs["Rz"], goal="smaller").signal_to_noise.round(2).to_string(), end="\n\n")

augmented = fs.augment(runs)
print(fs.augmentation_check(runs, augmented), end="\n\n")

scores = []
for seed in range(50):
    train, test = fs.split(fs.augment(runs, random_state=seed), groups="rows", random_state=seed)
    model = fs.LSSVM(gamma=23.1689, sigma2=0.294524).fit(train[INPUTS], train["Rz"], groups="rows")
    scores.append([model.score(part[INPUTS], part["Rz"]) for part in (train, test)])
print("As published, median R²: {:.3f} on training rows, {:.3f} on test rows".format(*np.median(scores, axis=0)))

print("\nWith each run's copies kept together:")
print(fs.compare(augmented[INPUTS], augmented["Rz"], folds=9)[["rmse", "mape", "r2"]].round(2))
