import ctypes
import inspect
import re
import shutil
import subprocess
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs
from fastsurrogate._trees import BINARY, apply, constant, level, variable
from fastsurrogate.export import export
from fastsurrogate.export.languages import LANGUAGES
from fastsurrogate.export.names import Namespace
from fastsurrogate.models.symbolic.tree_sum import OPERATOR_COSTS, TreeSum

MODELS = [
    fs.GaussianProcess(),
    fs.GaussianProcess(method="ml"),
    fs.GaussianProcess(kernel="matern52", trend="linear"),
    fs.GaussianProcess(kernel="matern32", ard=False, method="ml", trend="linear"),
    fs.LSSVM(log_inputs=["size"]),
    fs.LSSVM(kernel="poly", degree=3),
    fs.MGGP(population=40, generations=10, runs=1),
    fs.ResponseSurface(),
    fs.ResponseSurface(degree=1, log_inputs=["size"], response_range={"force": (0, 4.6)}),
]
AWKWARD_INPUTS = [
    *(
        "feed (mm/rev)",
        "feed_mm_rev",
        "E",
        "lambda",
        "*/",
        "2nd",
        "math",
        "exp",
        "total",
        "z1",
        "end",
        "M_PI",
        "double",
    ),
    "M PI",
    *("温度", "a\nb", "back\\", "??/", "'\"", "%{", "$x_{", "weight", "Δσ"),
]
AWKWARD_RESPONSES = ["Ra µm", "Ra um", "yield", "y0", "log", "power", "float", "main"]


def mixed_table(count, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"tool": random.choice(["drill", "mill", "saw"], count), "nozzle": random.choice([0.2, 0.6], count)}
    )
    X = X.assign(time=1e9 + random.random(count), size=random.uniform(1e-12, 9e-12, count))
    signal = np.sin(3 * (X["time"] - 1e9)) + np.log(X["size"] * 1e12) + (X["tool"] == "mill") + X["nozzle"]
    return X, pd.DataFrame({"force": signal + random.normal(0, 0.05, count), "life": np.exp(2 * signal)})


def python_functions(model, folder, **extras):
    namespace = {}
    exec(export(model._surrogate, "Model", "python", **extras), namespace)
    return {name: one for name, one in namespace.items() if inspect.isfunction(one)}


def c_functions(model, folder, **extras):
    if shutil.which("cc") is None:
        pytest.skip("there is no C compiler")
    source = export(model._surrogate, "Model", "c", **extras)
    (folder / "model.c").write_text(source, encoding="ascii")
    # Without -std, the compiler and <math.h> claim more names.
    subprocess.run(["cc", "-Wall", "-Werror", "-fsyntax-only", "model.c"], cwd=folder, check=True)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
    subprocess.run(["cc", *strict, "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"], cwd=folder, check=True)
    library, signature = (
        ctypes.CDLL(folder / "model.so"),
        ctypes.CFUNCTYPE(*[ctypes.c_double] * (len(model.inputs_) + 1)),
    )

    def gradient(name, *point):
        out = (ctypes.c_double * len(point))()
        library[name](*map(ctypes.c_double, point), out)
        return list(out)

    found = re.findall(r"^(double|void) (\w+)\(", source, re.MULTILINE)
    return {name: signature((name, library)) if kind == "double" else partial(gradient, name) for kind, name in found}


@pytest.fixture(params=[python_functions, c_functions])
def functions_of(request, tmp_path):
    return lambda model, **extras: request.param(model, tmp_path, **extras)


def assert_agrees(model, functions, points):
    expected = model.predict(points).reshape(len(points), -1).T
    for function, response, values in zip(functions.values(), model._responses, expected, strict=True):
        fitted, scale = response.function, lambda y, to=response.transform: to.bare.forward(np.asarray(y))
        cancelling = 100 * np.finfo(float).eps * np.abs(getattr(fitted, "weights", 0)).sum()
        found = [function(*point) for point in points]
        np.testing.assert_allclose(scale(found), scale(values), rtol=0, atol=1e-9 * np.ptp(scale(values)) + cancelling)


@pytest.fixture(scope="module", params=MODELS, ids=repr)
def model(request):
    return request.param.set_params(categorical=["nozzle"], transform={"life": "log"}).fit(*mixed_table(30, 0))


def test_code_agrees_with_predict_inside_and_beyond_the_runs(model, functions_of):
    X = mixed_table(40, 1)[0]
    X = X.assign(tool=X["tool"].map(model.levels_["tool"].index), time=1e9 + 2 * (X["time"] - 1e9) - 0.5)
    functions = functions_of(model)
    assert list(functions) == ["force", "life"]
    assert_agrees(model, functions, X.to_numpy())


def test_standard_deviations_and_gradients_agree(model, functions_of):
    points = model._training.factors.points(model._training.factors.codes(mixed_table(6, seed=5)[0]))
    points[0, 2] += 1.0  # Beyond the trend's reach.
    has_std = hasattr(model, "predict_interval")
    functions = functions_of(model, std=has_std, gradient=True)
    for position, name in enumerate(model.responses_):
        slopes = model.gradient(points)[:, position]
        found = np.array([functions[f"{name}_gradient"](*point) for point in points])
        assert (np.abs(found - slopes) <= 1e-6 * np.abs(slopes).max(axis=0)).all()
        if has_std:
            expected = model.predict(points, return_std=True)[1][:, position]
            np.testing.assert_allclose([functions[f"{name}_std"](*point) for point in points], expected, rtol=1e-5)


@pytest.mark.parametrize(("language", "cause"), [("c", "gives none"), ("matlab", "not in 'matlab'")])
def test_a_standard_deviation_that_cannot_be_exported_is_refused(edm, language, cause):
    with pytest.raises(ValueError, match=cause):
        export(fs.LSSVM().fit(*edm)._surrogate, "LSSVM", language, std=True)


@pytest.mark.parametrize(
    "point", [(3, 0.2, 1e9, 0), (0.5, 0.2, 1e9, 0), (0, 0, 1e9, 0), (0, 0.2, np.nan, 0), (0, 0.2, 1e9, np.inf)]
)
def test_python_refuses_an_unknown_level_or_a_missing_number(model, point):
    with pytest.raises(ValueError, match="must be"):
        python_functions(model, None)["force"](*point)


def test_c_gives_nan_for_an_unknown_level_or_a_missing_number(edm_ml, tmp_path):
    roughness = c_functions(edm_ml, tmp_path)["Ra"]
    assert np.isnan([roughness(*point) for point in [(2, 5, 2), (0.5, 5, 2), (0, np.nan, 2), (0, 5, np.inf)]]).all()


def test_python_works_in_double_precision_whatever_it_is_given(edm_ml):
    point = np.array([1, 5.5, 3], np.float32)
    assert python_functions(edm_ml, None)["Ra"](*point) == pytest.approx(edm_ml.predict(point[None])[0, 0], rel=1e-11)


def test_every_tree_operator_and_its_brackets(edm, functions_of):
    model = fs.ResponseSurface(transform=None).fit(edm[0], edm[1]["Ra"])
    leaves = [variable(1, 9, 0.25), level(0, 1), constant(-1.5), apply("subtract", variable(2), constant(-1))]
    unary = [apply(name, leaf) for name in OPERATOR_COSTS if name not in BINARY for leaf in leaves]
    binary = [name for name in OPERATOR_COSTS if name in BINARY]
    inner = [apply(name, leaves[3], leaves[2]) for name in binary]
    nested = [apply(name, left, right) for name in binary for left in inner + leaves for right in inner]
    weights = np.random.default_rng(0).normal(size=len(unary + nested))
    model._responses[0] = replace(
        model._responses[0], function=TreeSum(-2.0, zip(weights, unary + nested, strict=True))
    )
    points, functions = np.array([[0, 9, 2], [1, 5, 7], [1, 12.3, 4]]), functions_of(model, gradient=True)
    np.testing.assert_allclose([functions["Ra_gradient"](*one) for one in points], model.gradient(points), rtol=1e-9)
    assert_agrees(model, {"Ra": functions["Ra"]}, points)


@pytest.fixture(scope="module", params=[fs.GaussianProcess(n_starts=1), fs.ResponseSurface(degree=1)], ids=repr)
def awkward(request):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((30, len(AWKWARD_INPUTS))), columns=AWKWARD_INPUTS)
    y = pd.DataFrame(X.to_numpy() @ random.random((X.shape[1], len(AWKWARD_RESPONSES))), columns=AWKWARD_RESPONSES)
    return request.param.fit(X.assign(kind=["*/\n#error", "b\\"] * 15), y)


def test_awkward_and_colliding_names_give_valid_code(awkward, functions_of):
    functions = functions_of(awkward)
    assert list(functions)[:2] == ["Ra_um", "Ra_um_2"]
    assert_agrees(awkward, functions, awkward._training.codes.T[:5])


def two_unnamed_responses(inputs):
    X = np.random.default_rng(0).random((12, inputs))
    return fs.ResponseSurface().fit(X, np.column_stack([X.sum(axis=1), X[:, 0] ** 2]))


def test_the_responses_of_an_array_keep_their_names(functions_of):
    model = two_unnamed_responses(2)
    functions = functions_of(model)
    assert list(functions) == ["y0", "y1"]
    assert_agrees(model, functions, model._training.codes.T)


@pytest.mark.skipif(shutil.which("cc") is None, reason="there is no C compiler")
def test_y0_of_one_input_is_never_taken_for_the_bessel_function(tmp_path):
    caller = "int main(void) { return fabs(y0(0.5) - 0.5) > 1e-9; }\n"
    (tmp_path / "main.c").write_text(two_unnamed_responses(1).export("c") + caller)
    assert b"-std=c99" in subprocess.run(["cc", "main.c", "-lm"], cwd=tmp_path, capture_output=True).stderr
    subprocess.run(["cc", "-std=c99", "-O2", "main.c", "-o", "main", "-lm"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "main"], check=True)


def test_a_response_keeps_its_name_when_exported_alone(awkward):
    assert re.findall(r"^def (\w+)", awkward.export("python", "Ra um"), re.MULTILINE) == ["Ra_um_2"]


def test_matlab_has_one_function_per_response_with_legal_names(awkward):
    source = awkward.export("matlab")
    heads = re.findall(r"^function \w+ = (\w+)\((.*)\)$", source, re.MULTILINE)
    assert [name for name, _ in heads] == ["Ra_um", "Ra_um_2", "yield", "y0", "log_", "power_", "float", "main"]
    assert len(set(heads[0][1].split(", ")) - {"end", "exp", "double"}) == len(awkward.inputs_)
    assert source.isascii()


def test_latex_keeps_names_as_text(awkward):
    source = awkward.export("latex")
    for name in (r"\text{\$x\_\{}", r"\text{\%\{}", r"\text{back\textbackslash{}}", r"\ensuremath{\Delta}", "Ra µm"):
        assert name in source
    bare = re.sub(r"\\.", "", source)
    assert bare.count("{") == bare.count("}")


def test_latex_parses_and_holds_every_weight(model):
    from matplotlib.mathtext import MathTextParser

    source = model.export("latex", "life")
    equation = source[source.index("{align*}") : source.index(r"\end{align*}")].splitlines()[1:]
    assert r"\[\text{life} = e^{f}\]" in source
    assert equation[0].startswith("f &= ")
    for line in equation:
        MathTextParser("path").parse("$" + line.replace("&", "").removesuffix(r"\\").replace(r"\ne ", r"\neq ") + "$")
    assert all(
        repr(abs(float(weight))).partition("e")[0] in source
        for weight in getattr(model._responses[1].function, "weights", ())
    )


def test_latex_shows_how_a_range_holds_the_response(edm):
    source = fs.ResponseSurface(response_range={"Ra": (0, 10)}, transform=None).fit(*edm).export("latex", "Ra")
    assert re.search(r"\\text\{Ra\} = \\min.*f", source)


@given(
    st.lists(st.text(max_size=70) | st.sampled_from(["x", "x_", "x_2", "if", "if_"]), unique=True),
    st.sampled_from(list(LANGUAGES)),
)
def test_any_names_become_distinct_usable_identifiers(names, language):
    is_usable = LANGUAGES[language].is_usable
    identifiers = Namespace(is_usable).claim_all(names, ["x"] * len(names))
    assert len(set(identifiers)) == len(names)
    assert all(map(is_usable, identifiers))
    assert all(name == identifier for name, identifier in zip(names, identifiers, strict=True) if is_usable(name))


def test_bad_arguments_are_named(edm_ml):
    with pytest.raises(ValueError, match="language must be one of"):
        edm_ml.export("fortran")
    with pytest.raises(ValueError, match="response must be one of"):
        edm_ml.export("c", "Rz")
    with pytest.raises(ValueError, match="not fitted"):
        fs.ResponseSurface().export("c")
