"""What cells mean: numbers, units, bounds, levels and gaps."""
