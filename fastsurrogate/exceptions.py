"""The errors that callers may want to tell apart. Each is a `ValueError`."""

from collections.abc import Hashable


class CellError(ValueError):
    """A fault in one cell.

    Attributes
    ----------
    column : str
    position : int
        The row, counted from 0.
    row : hashable
        The row as the user's file or index numbers it.
    problem : str
    """

    def __init__(self, column: str, position: int, row: Hashable, problem: str) -> None:
        super().__init__(column, position, row, problem)
        self.column, self.position, self.row, self.problem = column, position, row, problem

    def __str__(self) -> str:
        return f"column {self.column!r}, row {self.row}: {self.problem}"


class NotFittedError(ValueError, AttributeError):
    """The model was used before `fit`."""


class CoarseGridError(ValueError):
    """There are so many inputs that the default grid would have too few values of each. `nsga2` suits them."""
