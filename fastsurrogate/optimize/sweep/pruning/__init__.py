"""Branch and bound on a grid: prove whole boxes infeasible or dominated, and predict only the rest.

`intervals` and `functions` bound formulas and fitted functions, `quantities` all the rows of a problem, and `goals`
judges a box by them. `branching` halves the boxes that survive until they are leaves, which `sifting` thins and
`leaves` predicts as a full scan would. `estimate` tells beforehand what that will cost, and `rounds` shares out
the work.
"""
