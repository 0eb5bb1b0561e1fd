"""Kernel expansions, trend + Σ αᵢ k(x, xᵢ), which a Gaussian process and an LS-SVM both fit."""
