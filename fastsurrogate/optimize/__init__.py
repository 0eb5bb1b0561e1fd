"""From goals to a constrained Pareto front.

`Goals` are parsed once, and a `Problem` binds them to models. The grid sweep, NSGA-II and the local search each return
a `Front`, whose picks `advise` rounds for people. Inside, every objective is minimised and points are columns: (k, m).
"""
