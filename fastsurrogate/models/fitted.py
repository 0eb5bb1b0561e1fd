"""One response's fitted function."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from .._arrays import NO_ROWS, Floats, Ints
from ..data.training import Training
from ..space.tiles import FoldedGrid, Tile

# write(tile, out, stride) puts the mean in the tile's row r and column c into the flat out[r * stride + c].
TileWriter = Callable[[Tile, Floats, int], None]


class Fitted(ABC):
    """A function of modelled codes, on the scale that was modelled: `FittedResponse` undoes the transform.

    It is never changed once made, may be called from many threads, and pickles. Each method runs on the calling
    thread, takes C-contiguous, writable (d, m) codes that were already checked, and writes m values into `out`.
    """

    is_formula = False
    # The rows, among those that it was fitted to, whose readings were discounted as outliers.
    discounted: Ints = NO_ROWS

    @property
    def has_std(self) -> bool:
        return False

    @property
    def why_no_std(self) -> str:
        """A clause for messages, where a function of this family usually has a standard deviation."""
        return ""

    @property
    def degrees_of_freedom(self) -> float:
        """Of Student's t, whose scale is what `mean_and_std` gives. The normal distribution has infinitely many."""
        return math.inf

    @property
    @abstractmethod
    def cost(self) -> float:
        """Roughly the nanoseconds that one mean takes, from which work is cut into pieces."""

    @property
    @abstractmethod
    def packed(self) -> Floats:
        """The whole function as one flat array, for a `Predictor`."""

    @abstractmethod
    def mean(self, codes: Floats, out: Floats) -> None: ...

    @abstractmethod
    def gradient(self, codes: Floats) -> Floats:
        """(d, m), and 0 for a categorical input."""

    def mean_and_gradient(self, codes: Floats, mean: Floats) -> Floats:
        """Fill `mean`, and return the gradient."""
        self.mean(codes, mean)
        return self.gradient(codes)

    def mean_and_std(self, codes: Floats, mean: Floats, std: Floats, noise: bool = True) -> None:
        """Only where `has_std`. With `noise`, the standard deviation is that of a new measurement."""
        raise NotImplementedError

    def covariance(self, codes: Floats, noise: bool) -> Floats:
        """(m, m), only where `has_std`. Its diagonal is the square of `mean_and_std`'s standard deviation."""
        raise NotImplementedError

    def covariance_with(self, anchors: Floats) -> Callable[[Floats], Floats]:
        """A function of (d, m) codes that gives their (q, m) covariance with these (d, q), without noise."""
        count, size = anchors.shape[1], max(anchors.shape[1], 64)

        def between(codes: Floats) -> Floats:
            blocks = (np.hstack((anchors, codes[:, start : start + size])) for start in range(0, codes.shape[1], size))
            return np.hstack([self.covariance(block, noise=False)[:count, count:] for block in blocks])

        return between

    @property
    def std_cost(self) -> float:
        """`cost` with the standard deviation. Asking for it prepares what that needs, so threads do not each do so."""
        return self.cost

    @property
    def packed_std(self) -> tuple[Floats, ...]:
        """What a `Predictor` needs beside `packed` for the standard deviation."""
        return ()

    def on_grid(self, grid: FoldedGrid, axes: Sequence[int]) -> TileWriter:
        """Prepare for the tiles of a grid on which input j varies along `axes[j]`."""

        def write(tile: Tile, out: Floats, stride: int) -> None:
            means = np.empty(tile.shape)
            self.mean(grid.codes(tile, axes), means.reshape(-1))
            tile_view(tile, out, stride)[:] = means

        return write

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """What to save beside the training rows, as plain JSON values."""

    @classmethod
    @abstractmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        """The inverse of `state`; `target` is the response on the modelled scale.

        Compiled code checks no bounds, so this raises `ValueError` for anything inconsistent.
        """


def saved_numbers(state: dict[str, Any], name: str, shape: tuple[int, ...], least: float = -np.inf) -> Floats:
    """A saved number or nested list, checked."""
    numbers = np.array(state[name], dtype=np.float64)
    if numbers.shape != shape or not np.isfinite(numbers).all() or (numbers < least).any():
        raise ValueError(f"{name!r} has the wrong size, or a number out of range")
    return numbers


def tile_view(tile: Tile, out: Floats, stride: int) -> Floats:
    """The part of a flat array that a `TileWriter` fills, as a matrix."""
    return np.ndarray(tile.shape, np.float64, out, strides=(stride * out.itemsize, out.itemsize))
