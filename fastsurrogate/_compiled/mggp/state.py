"""Everything that a run holds between two calls, and its random numbers."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.lanes import WIDTH
from ..backend.parts import part
from ..backend.scratch import on_cache_line
from ..trees.interpreter import BLOCK, MAX_NODES, NODE

Record = Any

MAX_GENES = 30
MAX_TOURNAMENT = 100
MAX_FUNCTIONS = 32
# A child may hold this many genes too many until least squares has shown which are worth least.
SPARE_GENES = 2
# The most constants that are tuned together.
MAX_TUNED = 20
# The row length of a least-squares problem: genes, constants and the target.
STRIDE = 64
# Unmeasured points across the input range, at which every candidate is checked. They follow the table's rows.
PROBES = 64
# The front keeps one candidate for each bin of complexity.
BINS = 128
# The bytes of gene outputs that one run keeps. An output that was evicted is computed again.
CACHE_BYTES = 32 << 20
# More than the genes that are made for one child, by all attempts and all tuning.
GENES_IN_FLIGHT = 32 * (MAX_GENES + SPARE_GENES)


def _record(integers: str, doubles: str, *others: Any) -> np.dtype:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in doubles.split()]
    return np.dtype(fields + list(others), align=True)


CONTROL = _record(
    "population elites max_genes max_depth tournament function_count "
    "generation born evaluations free_genes hand clock front_size",
    "pareto_tournament crossover mutation tuning credit widest_angle widest_spread least_gain lowest highest",
    ("seed", "u8"),
    ("functions", "i8", MAX_FUNCTIONS),
    ("entrants", "i8", MAX_TOURNAMENT),
    ("front", "i8", BINS),
    ("bars", "f8", BINS),
)
# A numeric input has two standard leaves: (x − centre) × unit, and (x − origin) × natural.
INPUT = _record("levels", "lower upper centre unit origin natural")
# `scale` is 1 / its output's standard deviation, `fit` the correlation with the target, `slot` the row of `outputs`.
GENE = _record("size complexity constants slot used", "reach mean scale fit")
# The first `known` genes have their correlations in `grams`. `error` is a share of the target's variance.
CANDIDATE = _record(
    "count known complexity",
    "error",
    ("genes", "i4", MAX_GENES + SPARE_GENES),
    ("weights", "f8", MAX_GENES + SPARE_GENES),
)


class Pool(NamedTuple):
    """The table, and the genes with their outputs on it. Gene 0 is scratch space.

    `codes` has the rows, padded to whole `Lanes`, and then the probes. `table` has the square root of each row's
    weight (the weights sum to 1) and the standardised target times that. An output is centred and weighted alike.
    `slots` has each output's gene and time of last use; MAX_TUNED further outputs hold slopes.
    """

    codes: Floats
    table: Floats
    inputs: Any
    genes: Any
    nodes: Floats
    free: Ints
    outputs: Floats
    slots: Ints
    tapes: Floats


class Crowd(NamedTuple):
    """Candidate 0 is scratch space, and the next BINS are the front.

    `members` names the others: the population from best to worst, then as many places for children.
    """

    candidates: Any
    grams: Floats
    members: Ints


def most_nodes(max_depth: int) -> int:
    """The room for a gene, which is never less than a mutation needs to build one in."""
    return min(2 ** max(max_depth, 4) - 1, MAX_NODES)


def bytes_of_run(population: int, max_genes: int, max_depth: int) -> int:
    """About the most that `allocate` takes."""
    width = max_genes + SPARE_GENES
    return CACHE_BYTES + (BINS + 2 * population) * width * 8 * (most_nodes(max_depth) * NODE + width + 16)


def allocate(control: Record, codes: Floats, table: Floats, inputs: Any) -> tuple[Pool, Crowd]:
    """Room for a run with these settings."""
    population, width = int(control["population"]), int(control["max_genes"]) + SPARE_GENES
    candidates, nodes = 1 + BINS + 2 * population, most_nodes(int(control["max_depth"]))
    genes = candidates * width + 2 * GENES_IN_FLIGHT
    # Eviction spares the half of the slots used last, which has to cover one candidate's genes.
    slots = max(min(CACHE_BYTES // codes[0].nbytes, 2 * population + 2 * BINS), 4 * width)
    pool = Pool(
        codes,
        table,
        inputs,
        np.zeros(genes, GENE),
        np.zeros((genes, nodes, NODE)),
        np.zeros(genes, np.int64),
        on_cache_line(slots + MAX_TUNED, codes.shape[1]),
        np.full((slots, 2), -slots),
        on_cache_line(2, nodes * BLOCK),
    )
    members = np.arange(1 + BINS, candidates)
    crowd = Crowd(np.zeros(candidates, CANDIDATE), np.zeros((candidates, width, width)), members)
    crowd.candidates["error"] = control["bars"] = math.inf
    return pool, crowd


def padded(rows: int) -> int:
    return -(-rows // WIDTH) * WIDTH


@part
def uniform(control: Record) -> float:
    """The next number in [0, 1), by SplitMix64."""
    control.seed += np.uint64(0x9E3779B97F4A7C15)
    bits = (control.seed ^ (control.seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@part
def below(control: Record, count: int) -> int:
    return int(uniform(control) * count)
