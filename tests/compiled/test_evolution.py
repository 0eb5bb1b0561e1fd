"""The state of a compiled run, checked gene by gene and candidate by candidate against the naive trees."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import trees as naive

import fastsurrogate as fs
from fastsurrogate._compiled.mggp import state
from fastsurrogate._compiled.mggp.evolution import evolve
from fastsurrogate._trees import Tree
from fastsurrogate.data.training import read_training
from fastsurrogate.models.mggp.sample import Sample
from fastsurrogate.models.mggp.search import Search
from fastsurrogate.models.symbolic.tree_sum import OPERATOR_COSTS
from fastsurrogate.models.transforms import IDENTITY

SETTINGS = st.fixed_dictionaries(
    {
        "population": st.integers(2, 30),
        "max_genes": st.sampled_from([1, 2, 8, 30]),
        "max_depth": st.sampled_from([1, 2, 4, 9]),
        "functions": st.lists(st.sampled_from(list(OPERATOR_COSTS)), min_size=1, unique=True),
        "tournament": st.integers(1, 8),
        "elitism": st.sampled_from([0, 0.7]),
        "tuning": st.sampled_from([0, 0.5]),
    }
)


def evolved(steps, seed=0, crossover=0.5, **settings):
    random = np.random.default_rng(0)
    X = np.column_stack([random.uniform(-2, 2, 70), random.uniform(1, 9, 70), random.integers(0, 3, 70)])
    y = np.sin(X[:, 0]) * X[:, 1] + X[:, 2] + random.normal(size=70) / 5
    sample = Sample(read_training(X, y, categorical=["x2"]), y, IDENTITY)
    search = Search(sample, fs.MGGP(crossover=crossover, mutation=1 - crossover, **settings)._settings())
    controls, pool, crowd = search.start(seed)
    for children in steps:
        evolve(controls, pool, crowd, children, 0)
    return sample, controls[0], pool, crowd


def living(control, crowd):
    return crowd.candidates[[*crowd.members[: control["population"]], *control["front"][: control["front_size"]]]]


def genes_of(candidate):
    return candidate["genes"][: candidate["count"]]


def nodes_of(pool, gene):
    return pool.nodes[gene, : pool.genes[gene]["size"]]


def nested(pool, gene):
    return naive.nested(Tree.unpack(nodes_of(pool, gene)).nodes)


@given(SETTINGS, st.sampled_from([0, 0.5, 1]), st.integers(0, 999))
def test_crossover_and_mutation_keep_trees_valid_and_within_their_limits(settings, crossover, seed):
    sample, control, pool, crowd = evolved([1500], seed, crossover, **settings)
    candidates = living(control, crowd)
    assert 1 <= candidates["count"].max() <= settings["max_genes"]
    for gene in {gene for candidate in candidates for gene in genes_of(candidate)}:
        tree, packed = nested(pool, gene), nodes_of(pool, gene)
        np.testing.assert_array_equal(Tree.unpack(packed).packed, packed)
        assert naive.depth(tree) <= settings["max_depth"]
        assert {part[0] for part in naive.subtrees(tree)} <= {*settings["functions"], *naive.LEAVES}
        extra = pool.genes[gene]["complexity"] - naive.complexity(tree)
        assert 0 <= extra <= 2 * pool.genes[gene]["constants"] * naive.depth(tree)
        values = naive.evaluate(tree, sample.points)
        assert np.ptp(values) <= pool.genes[gene]["reach"] + 1e-12 * np.abs(values).max()


@given(SETTINGS, st.integers(0, 999))
def test_reused_inner_products_give_the_least_squares_error(settings, seed):
    sample, control, pool, crowd = evolved([1500], seed, **settings)
    for candidate in living(control, crowd)[::3]:
        if not candidate["count"]:
            continue
        trees = [nested(pool, gene) for gene in genes_of(candidate)]
        weights, residuals = naive.least_squares([naive.evaluate(tree, sample.codes) for tree in trees], sample.target)
        probed = weights[0] + weights[1:] @ [naive.evaluate(tree, sample.points[:, : state.PROBES]) for tree in trees]
        beyond = (probed - probed.clip(sample.lowest, sample.highest)) / (sample.highest - sample.lowest)
        expected = residuals.var() / sample.target.var() * (1 + beyond @ beyond)
        assert candidate["error"] == pytest.approx(expected, rel=1e-3)


def test_a_run_depends_neither_on_its_pauses_nor_on_its_cache(monkeypatch):
    _, control, whole_pool, whole = evolved([20_000])
    monkeypatch.setattr(state, "CACHE_BYTES", 0)
    _, paused_control, pool, paused = evolved([1, 7, 992, 19_000])
    assert len(pool.slots) < len(whole_pool.slots) / 10
    assert control["evaluations"] == paused_control["evaluations"]
    np.testing.assert_array_equal(living(control, whole)["error"], living(paused_control, paused)["error"])


def test_the_elite_survives():
    errors = [living(*evolved([children])[1::2])["error"][0] for children in (200, 350, 500, 2000)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < errors[0]
