"""Tables on their way in from files and out to them.

`reading` takes rows of cells from `sources`, has `cells` interpret them, and keeps those that `runs` finds to be runs.
"""
