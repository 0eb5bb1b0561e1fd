"""What a pruned sweep needs: boxes of a grid, bounds on a kernel expansion over them, and its values inside them."""
