"""Run sheets, and the standard errors of a response surface."""
