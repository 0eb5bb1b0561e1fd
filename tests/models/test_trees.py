import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import trees as naive

from fastsurrogate import _trees as trees
from fastsurrogate.models.symbolic.tree_sum import OPERATOR_COSTS, TreeSum

AWKWARD = [0.0, -0.0, 1.0, -1.0, 2.0, 710.0, -750.0, 1e300, -1e300, 1e-310, np.inf, -np.inf, np.nan]
NUMBERS = st.integers(-30, 30).map(lambda tenths: tenths / 10)
LEAVES = st.one_of(
    st.tuples(st.just("variable"), st.integers(0, 1), NUMBERS, NUMBERS),
    st.tuples(st.just("level"), st.just(2), st.integers(0, 2)),
    st.tuples(st.just("constant"), NUMBERS),
)


def nested_trees(names):
    def grown(below):
        binary, unary = ([name for name in names if name in kind] for kind in (naive.BINARY, naive.UNARY))
        return st.tuples(st.sampled_from(binary), below, below) | st.tuples(st.sampled_from(unary), below)

    return st.recursive(LEAVES, grown, max_leaves=12)


def built(tree):
    name, *rest = tree
    return getattr(trees, name)(*rest) if name in naive.LEAVES else trees.apply(name, *map(built, rest))


def points(count, seed):
    random = np.random.default_rng(seed)
    return np.vstack([random.uniform(-3, 3, (2, count)), random.integers(0, 3, count)])


@settings(max_examples=150)
@given(nested_trees([*naive.BINARY, *naive.UNARY]), st.integers(1, 300), st.integers(0, 9))
def test_every_node_agrees_with_recursion_even_in_overflow(tree, count, seed):
    rows = points(count, seed)
    rows[:2, ::3] = np.random.default_rng(seed).choice(AWKWARD, rows[:2, ::3].shape)
    # Each operator gets our own operands, since a chain such as sin(exp(x)) magnifies the last bit without limit.
    for name, *rest in naive.subtrees(tree):
        if name in naive.LEAVES:
            expected = naive.evaluate((name, *rest), rows)
        else:
            expected = naive.operate(name, *(built(operand).evaluate(rows) for operand in rest))
        np.testing.assert_allclose(built((name, *rest)).evaluate(rows), expected, rtol=2e-15, atol=1e-322)


@settings(max_examples=100)
@given(st.lists(st.tuples(NUMBERS, nested_trees(OPERATOR_COSTS)), max_size=4), st.integers(1, 300))
@np.errstate(all="ignore")
def test_a_sum_and_its_gradient_agree_with_recursion(terms, count):
    def naive_sum(rows):
        return sum((weight * naive.evaluate(tree, rows) for weight, tree in terms), np.full(count, 0.5))

    function, rows, means = (
        TreeSum(0.5, [(weight, built(tree)) for weight, tree in terms]),
        points(count, 0),
        np.empty(count),
    )
    function.mean(rows, means)
    sizes = [np.abs(naive.evaluate(part, rows)) for _, tree in terms for part in naive.subtrees(tree)]
    tame = np.all([np.full(count, True), *((size > 1e-2) & (size < 1e2) | (size == 0) for size in sizes)], axis=0)
    np.testing.assert_allclose(means[tame], naive_sum(rows)[tame], rtol=1e-9, atol=1e-9)
    gradient = function.gradient(rows)
    for row, step in enumerate(1e-7 * np.eye(3)[:2, :, None]):
        difference = (naive_sum(rows + step) - naive_sum(rows - step)) / 2e-7
        np.testing.assert_allclose(gradient[row, tame], difference[tame], rtol=1e-4, atol=1e-4)
    assert not gradient[2].any()


def test_protected_operators_are_defined_everywhere():
    rows = np.array([[-4.0, 0.0, 4.0]])
    np.testing.assert_allclose(built(("plog", ("variable", 0))).evaluate(rows), [np.log(4), 0, np.log(4)])
    np.testing.assert_array_equal(built(("psqrt", ("variable", 0))).evaluate(rows), [2, 0, 2])


def test_the_result_may_overwrite_one_of_the_rows():
    rows, tree = points(1000, 0), pickle.loads(pickle.dumps(built(("multiply", ("variable", 0), ("variable", 1)))))
    expected = rows[0] * rows[1]
    tree.evaluate(rows, rows[0])
    np.testing.assert_array_equal(rows[0], expected)


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (trees.apply("add", trees.variable(0)), "lacks operands"),
        (trees.apply("exp", trees.variable(0), trees.variable(1)), "2 trees"),
        (trees.apply("erf", trees.variable(0)), "unknown"),
        (trees.variable(3), "rows"),
    ],
)
def test_a_malformed_tree_never_reaches_compiled_code(tree, cause):
    with pytest.raises(ValueError, match=cause):
        tree.evaluate(points(5, 0))
