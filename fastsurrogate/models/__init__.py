"""Four models, two kinds of fitted function.

A Gaussian process and an LS-SVM fit a kernel expansion. MGGP and a response surface fit a weighted sum of
expression trees. `Model` is the contract with the user, and `Fitted` is what it needs from either kind.
"""
