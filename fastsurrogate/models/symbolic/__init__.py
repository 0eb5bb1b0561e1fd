"""Weighted sums of expression trees, which MGGP and a response surface both fit."""
