"""From goals to a constrained Pareto front.

`Goals` are parsed once, and a `Problem` binds them to models. The grid sweep and NSGA-II both feed feasible points to
an `Archive`, and both return a `Front`. Inside, every objective is minimised and points are columns: (k, m).
"""
