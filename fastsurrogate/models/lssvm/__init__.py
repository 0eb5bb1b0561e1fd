"""Least-squares support vector regression, tuned by leaving out runs."""
