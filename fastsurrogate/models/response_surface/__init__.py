"""Linear and quadratic polynomials, by least squares."""
