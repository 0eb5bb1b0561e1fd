"""One run of multi-gene genetic programming, from the first generation to its front of error against complexity.

A gene is a tree, and a candidate is a list of genes with least-squares weights. Genes never change and candidates
share them, so a child costs one new gene and that gene's inner products with the others.
"""
