"""Expression trees as postfix programs."""
