"""The constants inside genes: fitting them by Levenberg–Marquardt, and rounding them to few digits."""

import math

from ..._arrays import Floats
from ..backend.lanes import WIDTH, load, store
from ..backend.parts import part
from ..backend.scratch import on_stack
from ..simd.maths import fma
from ..trees.interpreter import BLOCK, CONSTANT, FACTOR, LINK, NODE, SHIFT, VARIABLE, backward, forward
from .genes import admit, centre_output, copy_nodes, inner_products, own_factor, own_shift, take_gene
from .scoring import EXACT, MATRIX, copy_candidate, fill_matrix, score, sweep
from .state import MAX_TUNED, STRIDE, Crowd, Pool, Record, below, uniform

# A constant is redundant if the weights and earlier constants can do all but this share of what it does.
_REDUNDANT = 1e-8
_MOST_TRIALS = 12
# Tuning stops at a step that leaves more than this share of the error.
_SETTLED = 0.95
# Rounding may add this share to the error.
ROUNDING_LOSS = 0.003
# A constant this near to a short number becomes it, even where others need many digits.
_NEARLY_ROUND = 1e-6
# A constant is a field of a node of the gene at a position. It has a scale, or 0 if redundant, and a change.
_COLUMNS = 5
_POSITION, _NODE, _FIELD, _SCALE, _CHANGE = range(_COLUMNS)
_TABLE = _COLUMNS * MAX_TUNED


@part
def _is_own(inputs: Record, leaf: Floats, field: int) -> bool:
    if leaf[0] != VARIABLE:
        return leaf[0] == CONSTANT and field == FACTOR
    known = inputs[int(leaf[LINK])]
    return own_shift(leaf[SHIFT], known) if field == SHIFT else own_factor(leaf[FACTOR], known)


@part
def _choose_constants(control: Record, pool: Pool, candidate: Record, constants: Floats) -> int:
    """List the candidate's own constants, and some standard ones of one gene, which become its own by moving."""
    focus = candidate.count - 1 if uniform(control) < 0.5 else below(control, candidate.count)
    boldness, count = 2 * uniform(control) - 1, 0
    for turn in range(candidate.count):
        position = (focus + turn) % candidate.count
        index = candidate.genes[position]
        for node in range(pool.genes[index].size):
            leaf = pool.nodes[index, node]
            for field in range(SHIFT, FACTOR + 1):
                freed = turn == 0 and leaf[0] == VARIABLE and uniform(control) < boldness
                if count < MAX_TUNED and (freed or _is_own(pool.inputs, leaf, field)):
                    at = _COLUMNS * count
                    constants[at + _POSITION], constants[at + _NODE], constants[at + _FIELD] = position, node, field
                    count += 1
    return count


@part
def _write_slopes(pool: Pool, candidate: Record, constants: Floats, count: int) -> None:
    """The prediction's slope in each constant, into the outputs after the last slot."""
    width, first, values, slopes = pool.codes.shape[1], 0, pool.tapes[0], pool.tapes[1]
    while first < count:
        position, end = int(constants[_COLUMNS * first + _POSITION]), first
        while end < count and constants[_COLUMNS * end + _POSITION] == position:
            end += 1
        index = candidate.genes[position]
        gene, offset = pool.genes[index], index * pool.nodes.shape[1] * NODE
        for start in range(0, width, BLOCK):
            points, weight = min(BLOCK, width - start), candidate.weights[position] * gene.scale
            forward(pool.nodes, offset, gene.size, pool.codes, start, points, values)
            backward(pool.nodes, offset, gene.size, weight, points, values, slopes)
            for constant in range(first, end):
                node, is_shift = (
                    int(constants[_COLUMNS * constant + _NODE]),
                    constants[_COLUMNS * constant + _FIELD] == SHIFT,
                )
                factor, row = pool.nodes[index, node, FACTOR], (len(pool.slots) + constant) * width + start
                # A leaf's slope is −factor in its shift, and its value over the factor in that.
                fixed, per_value = (-factor, 0.0) if is_shift else (0.0, 1 / factor)
                for lane in range(0, points, WIDTH):
                    slope = fma(load(values, node * BLOCK + lane), per_value, fixed)
                    store(pool.outputs, row + lane, slope * load(slopes, node * BLOCK + lane))
        first = end


@part
def _linearise(pool: Pool, candidate: Record, gram: Floats, constants: Floats, count: int, matrix: Floats) -> None:
    """The normal equations of the genes and the slopes together, with the genes already swept."""
    genes, size = candidate.count, candidate.count + count
    slots, scales, products = on_stack(STRIDE), on_stack(STRIDE), on_stack(STRIDE)
    _write_slopes(pool, candidate, constants, count)
    fill_matrix(matrix, size, candidate, gram, pool.genes)
    for row in range(genes):
        slots[row], scales[row] = pool.genes[candidate.genes[row]].slot, pool.genes[candidate.genes[row]].scale
    for row in range(genes, size):
        slot = len(pool.slots) + row - genes
        mean, std, covariance = centre_output(pool.outputs, slot, pool.table)
        usable = _REDUNDANT * abs(mean) < std < math.inf
        slots[row], scales[row] = slot if usable else slots[0], 1 / std if usable else 0.0
        constants[_COLUMNS * (row - genes) + _SCALE] = scales[row]
        if usable:
            inner_products(pool.outputs, pool.table.shape[1], slots, row, products)
            for column in range(row):
                product = products[column] * scales[row] * scales[column]
                matrix[row * STRIDE + column] = matrix[column * STRIDE + row] = product
            matrix[row * STRIDE + row] = 1.0
            matrix[row * STRIDE + size] = matrix[size * STRIDE + row] = covariance * scales[row]
    for pivot in range(genes - 1, -1, -1):
        sweep(matrix, size, pivot)


@part
def _step(matrix: Floats, genes: int, constants: Floats, count: int, damping: float) -> None:
    """Set each constant's damped Gauss–Newton change. Without damping, also retire the redundant constants."""
    work = on_stack(MATRIX)
    for row in range(count + 1):
        for lane in range(0, count + 1, WIDTH):
            store(work, row * STRIDE + lane, load(matrix, (genes + row) * STRIDE + genes + lane))
    for pivot in range(count):
        work[pivot * STRIDE + pivot] += damping * matrix[(genes + pivot) * (STRIDE + 1)]
        if constants[_COLUMNS * pivot + _SCALE] and work[pivot * STRIDE + pivot] > _REDUNDANT:
            sweep(work, count, pivot)
        else:
            constants[_COLUMNS * pivot + _SCALE] = 0.0
    for pivot in range(count):
        scale = constants[_COLUMNS * pivot + _SCALE]
        constants[_COLUMNS * pivot + _CHANGE] = work[pivot * STRIDE + count] * scale if scale else 0.0


@part
def _own_copy(control: Record, pool: Pool, original: Record, trial: Record, position: int) -> int:
    """The trial's gene at a position, first replaced by a copy if the original shares it."""
    shared = original.genes[position]
    if trial.genes[position] == shared:
        index = trial.genes[position] = take_gene(control, pool)
        pool.genes[index].size = copy_nodes(pool.nodes[shared], 0, pool.genes[shared].size, pool.nodes[index], 0)
        trial.known = min(trial.known, position)
    return int(trial.genes[position])


@part
def _adopt_trial(control: Record, pool: Pool, crowd: Crowd, which: int, bar: float) -> bool:
    """Score the scratch candidate, and let it replace candidate `which` if its error is below the bar."""
    trial, original = crowd.candidates[0], crowd.candidates[which]
    for position in range(trial.known, trial.count):
        index = trial.genes[position]
        if index != original.genes[position] and not admit(control, pool.inputs, pool.genes[index], pool.nodes[index]):
            return False
    if not (score(control, pool, trial, crowd.grams[0]) and trial.error < bar):
        return False
    copy_candidate(crowd.candidates, crowd.grams, 0, which)
    return True


@part
def tune(control: Record, pool: Pool, crowd: Crowd, which: int) -> float:
    """Improve the constants of a candidate that was just scored. Returns the work done, in ordinary children."""
    candidate, trial = crowd.candidates[which], crowd.candidates[0]
    constants, matrix, genes = on_stack(_TABLE), on_stack(MATRIX), candidate.count
    count = _choose_constants(control, pool, candidate, constants)
    damping, work, moved = 1e-3, 0.0, True
    for _ in range(_MOST_TRIALS if count else 0):
        if moved:
            _linearise(pool, candidate, crowd.grams[which], constants, count, matrix)
            _step(matrix, genes, constants, count, 0.0)
            work += 1 + count * (2 * genes + count) / 32
        _step(matrix, genes, constants, count, damping)
        copy_candidate(crowd.candidates, crowd.grams, which, 0)
        free_before, before = control.free_genes, candidate.error
        for at in range(0, _COLUMNS * count, _COLUMNS):
            if constants[at + _CHANGE]:
                index = _own_copy(control, pool, candidate, trial, int(constants[at + _POSITION]))
                pool.nodes[index, int(constants[at + _NODE]), int(constants[at + _FIELD])] += constants[at + _CHANGE]
        changed = free_before - control.free_genes
        work += changed
        moved = changed > 0 and _adopt_trial(control, pool, crowd, which, before)
        damping *= 0.1 if moved else 20.0
        settled = candidate.error > _SETTLED * before or candidate.error <= EXACT or candidate.count < genes
        if changed == 0 or damping > 10 or (moved and settled):
            break
    return work


@part
def _rounded(value: float, size: float, digits: int) -> float:
    """`value` to the last place of a number of this size with so many digits."""
    places = digits - 1 - math.floor(math.log10(size)) if size else 0
    power = math.pow(10.0, abs(places))
    return math.floor(value * power + 0.5) / power if places > 0 else math.floor(value / power + 0.5) * power


@part
def shorten(control: Record, pool: Pool, crowd: Crowd, which: int) -> None:
    """Round a candidate's own constants to as few digits as its error allows."""
    candidate, trial = crowd.candidates[which], crowd.candidates[0]
    for digits in (2, 3, 4, 6, 9):
        copy_candidate(crowd.candidates, crowd.grams, which, 0)
        for position in range(candidate.count):
            if pool.genes[candidate.genes[position]].constants:
                index = _own_copy(control, pool, candidate, trial, position)
                for node in range(pool.genes[index].size):
                    leaf = pool.nodes[index, node]
                    known = pool.inputs[int(leaf[LINK]) if leaf[0] == VARIABLE else 0]
                    for field in range(SHIFT, FACTOR + 1):
                        if _is_own(pool.inputs, leaf, field):
                            size = known.upper - known.lower if field == SHIFT else abs(leaf[FACTOR])
                            short = _rounded(leaf[field], size, 3)
                            is_short = abs(short - leaf[field]) < _NEARLY_ROUND * size
                            leaf[field] = short if is_short else _rounded(leaf[field], size, digits)
        if trial.known == trial.count or _adopt_trial(
            control, pool, crowd, which, candidate.error * (1 + ROUNDING_LOSS)
        ):
            return
