"""Gaussian process regression: priors, the search for hyperparameters, and the posterior."""
