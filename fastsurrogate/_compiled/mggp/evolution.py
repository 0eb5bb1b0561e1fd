"""The generation loop, and the front of error against complexity that it collects."""

import math

from ..backend.jit import compiled
from ..backend.parts import part
from ..trees.interpreter import LEVEL, VARIABLE
from .breeding import cross, mutate, random_gene, set_node, splice
from .constants import shorten, tune
from .genes import release_output
from .scoring import add_gene, copy_candidate, score
from .state import BINS, GENES_IN_FLIGHT, Crowd, Pool, Record, below, uniform

# Tries at an admissible change before a child stays a copy of its parent.
_ATTEMPTS = 12
# The levels of each input that the linear start tries. It cannot be interrupted, so it has to be brief.
_LINEAR_LEVELS = 20
# The share of parents that come from the front, so that short formulas go on improving too.
_FRONT_PARENTS = 0.3
# A child is worth tuning if its error is less than this many times its parent's.
_PROMISING = 2.0
# Each complexity up to this has a bin of its own. From there the bins widen by a constant factor.
_EXACT_BINS, _WIDENING = 48, 1.06
# Errors within this share are the same formula, written another way.
_SAME = 1e-9


@part
def _collect_genes(control: Record, pool: Pool, candidates: Record) -> None:
    """When few genes are free, free all that no candidate holds."""
    if control.free_genes < GENES_IN_FLIGHT:
        for which in range(1, len(candidates)):
            for position in range(candidates[which].count):
                pool.genes[candidates[which].genes[position]].used = 1
        control.free_genes = 0
        for index in range(len(pool.genes) - 1, 0, -1):
            pool.free[control.free_genes] = index
            control.free_genes += 1 - pool.genes[index].used
            pool.genes[index].used = 0


@part
def _offer(control: Record, crowd: Crowd, which: int) -> None:
    """Put a candidate on the front, unless one that is no more complex has no greater error."""
    candidate, place = crowd.candidates[which], crowd.candidates[which].complexity
    if place > _EXACT_BINS:
        place = min(_EXACT_BINS + int(math.log(place / _EXACT_BINS) / math.log(_WIDENING)), BINS - 1)
    holder = crowd.candidates[1 + place]
    simpler = candidate.complexity < holder.complexity and candidate.error <= control.bars[place]
    if not (simpler or candidate.error < control.bars[place] * (1 - _SAME)):
        return
    copy_candidate(crowd.candidates, crowd.grams, which, 1 + place)
    best, control.front_size = math.inf, 0
    for place in range(BINS):
        if crowd.candidates[1 + place].error < best * (1 - _SAME):
            best = crowd.candidates[1 + place].error
            control.front[control.front_size] = 1 + place
            control.front_size += 1
        control.bars[place] = best


@part
def _select(control: Record, crowd: Crowd) -> int:
    """A member of the front, or the winner of a tournament on error, or on error and complexity."""
    if control.front_size and uniform(control) < _FRONT_PARENTS:
        return control.front[below(control, control.front_size)]
    ranks = control.entrants
    for entrant in range(control.tournament):
        rank, place = below(control, control.population), entrant
        while place and ranks[place - 1] > rank:
            ranks[place] = ranks[place - 1]
            place -= 1
        ranks[place] = rank
    winner = crowd.members[ranks[0]]
    if uniform(control) < control.pareto_tournament:
        # In order of error, an entrant is non-dominated if it is simpler than all before it. Pick any of those.
        simplest, winners = crowd.candidates[winner].complexity, 1
        for entrant in range(1, control.tournament):
            which = crowd.members[ranks[entrant]]
            if crowd.candidates[which].count and crowd.candidates[which].complexity < simplest:
                simplest, winners = crowd.candidates[which].complexity, winners + 1
                winner = which if below(control, winners) == 0 else winner
    return winner


@part
def _start_linear(control: Record, pool: Pool, crowd: Crowd, which: int) -> None:
    """The first candidate is a stepwise linear model, so that the search can only improve on that."""
    trial = crowd.candidates[0]
    for row in range(len(pool.inputs)):
        known = pool.inputs[row]
        for code in range(min(max(known.levels, 1), _LINEAR_LEVELS)):
            _collect_genes(control, pool, crowd.candidates)
            if known.levels:
                set_node(pool.nodes[0], 0, LEVEL, row, float(code), 0.0)
            else:
                set_node(pool.nodes[0], 0, VARIABLE, row, known.centre, known.unit)
            copy_candidate(crowd.candidates, crowd.grams, which, 0)
            gene = splice(control, pool, 0, 0, 0, 0, 0, 1)
            add_gene(trial, gene)
            if gene and score(control, pool, trial, crowd.grams[0]):
                copy_candidate(crowd.candidates, crowd.grams, 0, which)
                _offer(control, crowd, which)


@part
def _make_child(control: Record, pool: Pool, crowd: Crowd, which: int) -> None:
    child, gram = crowd.candidates[which], crowd.grams[which]
    parent, chance = _select(control, crowd) if control.generation else 0, uniform(control)
    from_scratch = parent == 0 or crowd.candidates[parent].count == 0
    for _ in range(_ATTEMPTS if from_scratch or chance < control.crossover + control.mutation else 0):
        if from_scratch:
            child.count = child.known = 0
            for _ in range(1 + below(control, control.max_genes)):
                gene = random_gene(control, pool, control.max_depth)
                if gene:
                    add_gene(child, gene)
            changed = child.count > 0
        else:
            copy_candidate(crowd.candidates, crowd.grams, parent, which)
            if chance < control.crossover:
                mate = crowd.candidates[_select(control, crowd)]
                changed = mate.count > 0 and cross(control, pool, child, gram, mate)
            else:
                changed = mutate(control, pool, child, gram)
        if changed and score(control, pool, child, gram):
            control.evaluations += 1
            _offer(control, crowd, which)
            control.credit += control.tuning
            if control.credit > 0 and (from_scratch or child.error < _PROMISING * crowd.candidates[parent].error):
                control.credit -= tune(control, pool, crowd, which) * (1 - control.tuning)
                _offer(control, crowd, which)
            if child.error > crowd.candidates[crowd.members[control.population // 2]].error:
                release_output(control, pool)
            return
    if from_scratch:
        child.count, child.known, child.error = 0, 0, math.inf
    else:
        copy_candidate(crowd.candidates, crowd.grams, parent, which)


@part
def _rank(crowd: Crowd, population: int) -> None:
    """Shell sort by error and then complexity. Repeats go last, so that the elite is all different."""
    members, gap = crowd.members, population
    while gap > 1:
        gap = gap // 3 + 1
        for rank in range(gap, population):
            which, place = members[rank], rank
            key = (crowd.candidates[which].error, crowd.candidates[which].complexity)
            while place >= gap:
                other = crowd.candidates[members[place - gap]]
                if (other.error, other.complexity) <= key:
                    break
                members[place] = members[place - gap]
                place -= gap
            members[place] = which
    kept = 1
    for rank in range(1, population):
        if crowd.candidates[members[rank]].error > crowd.candidates[members[kept - 1]].error * (1 + _SAME):
            members[kept], members[rank] = members[rank], members[kept]
            kept += 1


@compiled
def evolve(controls: Record, pool: Pool, crowd: Crowd, children: int, to_shorten: int) -> None:
    """Make so many more children. Where the calls cut a run makes no difference to it.

    Then round the constants of the candidate `to_shorten`, unless that is 0.
    """
    control, members = controls[0], crowd.members
    for _ in range(children):
        _collect_genes(control, pool, crowd.candidates)
        which, elites = members[control.population + control.born], control.elites if control.generation else 0
        if control.generation == 0 and control.born == 0:
            _start_linear(control, pool, crowd, which)
            control.evaluations += 1
        else:
            _make_child(control, pool, crowd, which)
        control.born += 1
        if elites + control.born == control.population:
            for born in range(control.born):
                old, new = elites + born, control.population + born
                members[old], members[new] = members[new], members[old]
            _rank(crowd, control.population)
            control.generation, control.born = control.generation + 1, 0
    if to_shorten:
        _collect_genes(control, pool, crowd.candidates)
        shorten(control, pool, crowd, to_shorten)
