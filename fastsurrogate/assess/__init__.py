"""How good a model is, and what drives it: cross-validation, comparison and sensitivity."""
