import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsurrogate as fs


def fraction(generators, levels=(-1.0, 1.0)):
    """A two-level design from words such as "a b c abc", with its factors in ±1 and in `levels`."""
    words = generators.split()
    basic = sorted(set("".join(words)))
    signs = pd.DataFrame(itertools.product([-1.0, 1.0], repeat=len(basic)), columns=basic)
    coded = pd.DataFrame({name: signs[list(word)].prod(axis=1) for name, word in zip("ABCDEFG", words, strict=False)})
    return coded, coded.map(lambda sign: levels[int(sign > 0)])


def columns_of(model, X):
    """The design matrix that the names in `terms_` describe."""

    def leaf(name):
        if name.endswith("]"):
            return (X[name.split("[")[0]] == name.split("[")[1][:-1]).astype(float)
        return X[name] - model.centres_.loc["y", name]

    def term(name):
        parts = [name[:-2]] * 2 if name.endswith("^2") else name.split("*")
        return np.ones(len(X)) if name == "Intercept" else np.prod([leaf(part) for part in parts], axis=0)

    return np.column_stack([term(name) for name in model.terms_.loc["y"].index])


def codes_of(model):
    return [notice.code for notice in model.notices_]


@settings(max_examples=12)
@given(st.integers(1, 4), st.sampled_from([1, 2]), st.booleans(), st.sampled_from([1, 3, 2000]), st.integers(0, 99))
def test_terms_and_intervals_agree_with_statsmodels(inputs, degree, tools, spare, seed):
    random = np.random.default_rng(seed)
    terms = 1 + inputs + 2 * tools + (degree - 1) * (inputs * (inputs + 1) // 2 + 2 * inputs * tools)
    rows = terms + spare + 12 * tools
    X = pd.DataFrame(random.uniform(size=(rows + 45, inputs)) * 30 + 100).add_prefix("x")
    X = X.assign(tool=np.resize(["A", "B", "C"], len(X))) if tools else X
    X, new, y = X[:rows], X[rows:], X["x0"][:rows].to_numpy() / 10 + random.normal(size=rows)
    model = fs.ResponseSurface(degree=degree, transform=None).fit(X, y)
    expected, table = sm.OLS(y, columns_of(model, X)).fit(), model.terms_.loc["y"]
    assert len(table) == terms
    np.testing.assert_allclose(
        table[["coefficient", "std_error", "t", "p"]].T,
        [expected.params, expected.bse, expected.tvalues, expected.pvalues],
        1e-6,
        1e-12,
    )
    anova = model.anova_.loc["y"]
    np.testing.assert_allclose(anova.loc["Model", ["df", "F", "p"]], [terms - 1, expected.fvalue, expected.f_pvalue])
    np.testing.assert_allclose(anova["sum_sq"][["Residual", "Total"]], [expected.ssr, expected.centered_tss])
    predicted = expected.get_prediction(columns_of(model, new))
    for noise, std in [(True, predicted.se_obs), (False, predicted.se_mean)]:
        np.testing.assert_allclose(model.predict(new, return_std=True, noise=noise)[1], std, 1e-6)
        np.testing.assert_allclose(model.predict(new, return_cov=True, noise=noise)[1].diagonal(), std**2, 1e-6)
        np.testing.assert_allclose(model.predict_interval(new, 0.9, noise), predicted.conf_int(noise, 0.1).T, 1e-6)


@pytest.mark.parametrize("cubic", [0, 3])
def test_lack_of_fit_is_tested_against_the_repeats(cubic):
    x = np.repeat([0.0, 1, 2, 3, 4], 3)
    y = x + cubic * (x - 2) ** 3 + np.random.default_rng(0).normal(size=15)
    model = fs.ResponseSurface(transform=None).fit(x[:, None], y)
    line, curve = (sm.OLS(y, np.vander(x, terms)).fit() for terms in (2, 3))
    anova = model.anova_.loc["y"]
    full = sm.OLS(y, pd.get_dummies(x).astype(float)).fit()
    np.testing.assert_allclose(anova.loc["Lack of fit", ["F", "p", "df"]], full.compare_f_test(curve))
    np.testing.assert_allclose(anova.loc["Second order", ["F", "p", "df"]], curve.compare_f_test(line))
    assert ("lack-of-fit" in codes_of(model)) == bool(cubic)


@pytest.mark.parametrize("levels", [(-1.0, 1.0), (100.0, 175.0), ("high", "low")])
@pytest.mark.parametrize(
    ("generators", "active", "aliases"),
    [("a b c d abc abd acd", "CD", {"A*G", "E*F"}), ("a b c abc", "AB", {"C*D"}), ("a b c abc", "CD", {"A*B"})],
)
def test_aliased_terms_are_one_term(generators, active, aliases, levels):
    coded, X = fraction(generators, levels)
    first, second = coded[active[0]], coded[active[1]]
    y = 2 * first + 2 * second + 3 * first * second + np.random.default_rng(0).normal(size=len(X)) / 100
    model = fs.ResponseSurface().fit(X, y.rename("y"))
    table = model.terms_.loc["y"].rename(lambda name: name.replace("[low]", ""))
    step = 0.5 if isinstance(levels[0], str) else (levels[1] - levels[0]) / 2
    products = table[table.index.str.contains("*", regex=False)]
    large = products[products["coefficient"].abs() * step**2 > 0.1]
    assert large.index.tolist() == ["*".join(active)]
    assert large["coefficient"].item() * step**2 == pytest.approx(3, abs=0.02)
    assert {name.replace("[low]", "") for name in large["aliases"].item()} == aliases
    assert not table.drop(products.index)["aliases"].any()
    assert "aliased-terms" in codes_of(model)


def test_a_main_effect_names_the_interaction_that_it_includes():
    X = fraction("a b c ab")[1]
    model = fs.ResponseSurface().fit(X, X["A"] + 3 * X["A"] * X["B"] + 0.0)
    assert model.terms_.loc["y"].loc["D", ["coefficient", "aliases"]].tolist() == [pytest.approx(3), ("A*B",)]


def test_centre_runs_show_one_curvature_for_all_inputs():
    X = pd.concat([fraction("a b c")[1], pd.DataFrame(0.0, range(3), list("ABC"))], ignore_index=True)
    model = fs.ResponseSurface().fit(X, X["B"] + 2 * X["B"] ** 2 + 0.0)
    assert model.terms_.loc["y"].loc["B^2", ["coefficient", "aliases"]].tolist() == [pytest.approx(2), ("A^2", "C^2")]


def test_intervals_allow_for_what_the_runs_cannot_show():
    random = np.random.default_rng(0)
    X = pd.concat([fraction("a b c abc")[1]] * 2, ignore_index=True)

    def truth(X):
        return 4 * X["A"] + 3 * X["B"] + 2 * X["C"] * X["D"] + X["A"] ** 2

    y = truth(X).to_numpy() + random.normal(size=16) / 20
    model = fs.ResponseSurface(transform=None).fit(X, y)
    new = pd.concat([fraction("a b c d")[1], pd.DataFrame(0.0, [0], list("ABCD"))])
    lower, upper = model.predict_interval(new)
    assert ((lower < truth(new)) & (truth(new) < upper)).all()
    at_runs = sm.OLS(y, columns_of(model, X)).fit().get_prediction().se_obs
    np.testing.assert_allclose(model.predict(X, return_std=True)[1], at_runs)


def test_a_full_factorial_and_a_mixture_raise_no_alarm():
    random = np.random.default_rng(0)
    for X in (fraction("a b c")[1], pd.DataFrame(100 * random.dirichlet([1, 1, 1], 12), columns=list("abc"))):
        model = fs.ResponseSurface(transform=None).fit(X, random.normal(size=len(X)))
        assert not [notice for notice in model._family_notices() if notice.warns]
        assert model.terms_["p"].notna().all()
    assert model.terms_.loc["y"].index.tolist() == ["Intercept", "a", "b", "a*b", "a^2", "b^2"]


@pytest.mark.parametrize("rows", [7, 10])
def test_a_saturated_surface_says_that_it_has_no_standard_deviation(rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3))
    with pytest.warns(fs.SurrogateWarning, match="saturated|shrunk"):
        model = fs.ResponseSurface().fit(X, random.normal(size=rows))
    assert "saturated" in codes_of(model)
    assert model.terms_["p"].isna().all()
    for ask in (lambda: model.predict(X, return_std=True), lambda: model.predict_interval(X)):
        with pytest.raises(ValueError, match="none to show the noise"):
            ask()


def test_a_shrunk_surface_with_repeats_has_fair_intervals():
    random, inside = np.random.default_rng(0), []
    for _ in range(10):
        X = random.uniform(-1, 1, (115, 5))[[*range(15), *range(115)]]
        y = X @ random.normal(size=5) + np.sum(X @ random.normal(size=(5, 5)) * X, axis=1) + random.normal(size=130) / 9
        model = fs.ResponseSurface(transform=None).fit(X[:30], y[:30])
        lower, upper = model.predict_interval(X[30:])
        inside.append((lower < y[30:]) & (y[30:] < upper))
    assert "shrunk-terms" in codes_of(model)
    assert 0.85 < np.mean(inside) < 0.995


def test_augmented_copies_are_no_evidence(edm):
    X, y = edm[0], edm[1]["Ra"]
    copies = pd.Index(np.tile(X.index, 3), name="source_run")
    model = fs.ResponseSurface().fit(X.loc[copies].set_axis(copies), y[copies].set_axis(copies))
    expected = fs.ResponseSurface().fit(X, y)
    pd.testing.assert_frame_equal(model.terms_, expected.terms_)
    pd.testing.assert_frame_equal(model.anova_, expected.anova_)


def test_the_table_matches_the_formula(edm):
    model = fs.ResponseSurface(transform=None).fit(edm[0][["current", "pulse"]], edm[1]["Ra"].rename("y"))
    polynomial = sympy.Poly(
        model.formula().subs({name: sympy.Symbol(name) + c for name, c in model.centres_.loc["y"].items()})
    )
    for name, coefficient in model.terms_.loc["y", "coefficient"].items():
        assert float(polynomial.coeff_monomial(sympy.sympify(name.replace("Intercept", "1")))) == pytest.approx(
            coefficient
        )


def test_statistics_survive_saving(edm, tmp_path):
    model = fs.ResponseSurface(transform={"MRR": "log"}).fit(edm[0], edm[1].assign(Ra=edm[1]["Ra"][1:]))
    model.save(tmp_path / "model")
    for copy in (fs.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.terms_, model.terms_)
        pd.testing.assert_frame_equal(copy.anova_, model.anova_)
        np.testing.assert_array_equal(copy.predict_interval(edm[0]), model.predict_interval(edm[0]))


def test_a_standard_deviation_does_not_depend_on_the_other_points(edm):
    model = fs.ResponseSurface().fit(*edm)
    together = model.predict(edm[0], return_std=True)[1]
    np.testing.assert_array_equal(model.predict(edm[0][5:6], return_std=True)[1], together[5:6])


def test_confidence_uses_students_t():
    x = np.array([0.0, 2, 4, 6, 8, 10])
    model = fs.ResponseSurface(degree=1, transform=None).fit(
        pd.DataFrame({"x": x}), x + np.array([1, -1, 0, 1, -1, 0]) / 2
    )
    front = fs.sweep(model, maximize="y", limits="y <= 8", confidence=0.95, bounds={"x": (0, 10, 0.01)})
    assert model.predict_interval(front.table[["x"]], 0.9)[1][0] == pytest.approx(8, abs=0.011)
