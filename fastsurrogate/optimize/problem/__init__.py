"""Goals bound to models and bounds: all that a search or a suggestion needs to know.

A *batch* of m settings is a matrix with one row for each of `names` and m columns: the codes of the
inputs, then the responses, then the defined quantities. One more row holds the distance from the runs.
"""

from .judging import Problem as Problem
