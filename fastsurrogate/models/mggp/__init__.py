"""Multi-gene genetic programming: a formula found by evolution."""
