"""Elementary functions that vectorise, on scalars or `Lanes`."""
