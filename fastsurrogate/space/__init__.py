"""The input space: what each input may be, and the grids that cover it."""
