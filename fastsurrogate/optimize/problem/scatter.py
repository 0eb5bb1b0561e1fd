"""Inputs that scatter in use. Means and probabilities over the scatter are sums over fixed, equally weighted nodes."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ..._arrays import Floats
from ...space.space import Space

_PIECE = 2**15
# Means take the fewest nodes that agree with many more, to this share of each quantity's spread.
_MOST_NODES, _REFERENCE_NODES, _AGREEMENT, _SETTINGS_TRIED = 256, 1024, 0.002, 24


@lru_cache(32)
def normal_nodes(dimensions: int, count: int) -> Floats:
    """(dimensions, at least `count`) evenly spread standard normal points, exact for polynomials of degree 3.

    They are a Kronecker sequence, stratified in each dimension, mirrored and whitened.
    """
    half = max(count // 2, 2 * dimensions if dimensions > 1 else 1)
    quantiles = np.array([NormalDist().inv_cdf((k + 0.5) / (2 * half)) for k in range(2 * half)])
    primes = [k for k in range(2, 16 * dimensions) if all(k % j for j in range(2, int(k**0.5) + 1))][: dimensions - 1]
    shares = np.outer(np.sqrt(primes), np.arange(1, half + 1)) % 1
    ranks = np.hstack([shares, 1 - shares]).argsort(axis=1).argsort(axis=1)
    nodes = quantiles[np.vstack([np.r_[:half, 2 * half - 1 : half - 1 : -1], ranks])]
    variances, directions = np.linalg.eigh(nodes @ nodes.T / (2 * half))
    return directions / np.sqrt(np.maximum(variances, 1e-6)) @ directions.T @ nodes


def pieces(count: int, nodes: int) -> Iterator[slice]:
    """Of `count` settings, so that each piece with its nodes stays small."""
    size = max(_PIECE // nodes, 1)
    return (slice(start, start + size) for start in range(0, count, size))


class Scatter:
    """The inputs in `rows` scatter normally and independently, with the standard deviations `stds`.

    `offsets` (inputs, nodes) are those over which means are taken.
    """

    def __init__(self, space: Space, tolerance: Mapping[str, float]) -> None:
        self.space, self.rows = space, [space.names.index(name) for name in tolerance]
        self.stds = np.array(list(tolerance.values()))
        self.offsets = self.offsets_at(normal_nodes(len(self.rows), 2))

    def offsets_at(self, nodes: Floats) -> Floats:
        """(inputs, q), for the first rows of these standard normal nodes."""
        offsets = np.zeros((len(self.space.names), nodes.shape[1]))
        offsets[self.rows] = self.stds[:, None] * nodes[: len(self.rows)]
        for total in self.space.totals:
            # A model knows nothing off the total. If the last part scatters, others must make up for it.
            if last := [
                row for row in total.rows if row in self.rows and self.space.trees.get(row) == total.remainder(row)
            ]:
                others = [row for row in total.rows if row not in self.rows] or list(total.rows)
                offsets[others] -= offsets[list(total.rows)].sum(axis=0) / len(others)
                offsets[last] = 0.0
        return offsets

    def around(self, batch: Floats, offsets: Floats) -> Floats:
        """A batch with each setting at each offset, setting after setting. Defined inputs follow, then scatter."""
        inputs, count = len(offsets), batch.shape[1]
        wide = np.empty((len(batch), count * offsets.shape[1]))
        np.add(batch[:inputs, :, None], offsets[:, None], out=wide[:inputs].reshape(inputs, count, -1))
        self.space.follow(wide, snapping=False)
        for row in set(self.space.followers) & set(self.rows):
            wide[row] += np.tile(offsets[row], count)
        return wide

    def average(self, batch: Floats, rows: list[int], fill: Callable[[Floats], None]) -> None:
        """Put in these `rows` of the batch their means, where `fill` works them out for any batch."""
        nodes = self.offsets.shape[1]
        for piece in pieces(batch.shape[1], nodes):
            fill(wide := self.around(batch[:, piece], self.offsets))
            for row in rows:
                with np.errstate(invalid="ignore", over="ignore"):
                    batch[row, piece] = wide[row].reshape(-1, nodes).mean(axis=1)

    def refine(self, sample: Floats, rows: list[int], fill: Callable[[Floats], None]) -> None:
        """Choose `offsets`, by the means of these `rows` over a batch of random settings."""

        def means(count: int) -> Floats:
            self.offsets = self.offsets_at(normal_nodes(len(self.rows), count))
            self.average(batch := sample[:, :_SETTINGS_TRIED].copy(), rows, fill)
            return np.where(np.isfinite(batch[rows]), batch[rows], 0.0)

        reference, count = means(_REFERENCE_NODES), 4
        allowed = _AGREEMENT * np.ptp(reference, axis=1, keepdims=True) + 1e-12 * np.abs(reference)
        while (np.abs(means(count) - reference) > allowed).any() and count < _MOST_NODES:
            count *= 2
