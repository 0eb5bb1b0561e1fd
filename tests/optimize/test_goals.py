import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs
from fastsurrogate.space.limits import parse_limit

NAMES = ["Ra", "Ra (µm)", "feed, mm/rev", "fines <75", "0"]


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"pulse (µs)": random.uniform(1, 2, 12), "lambda": random.uniform(1, 2, 12)})
    X = X.assign(tool=["a b", "c"] * 6, nozzle=[0.2, 0.4, 0.8] * 4)
    surface = fs.ResponseSurface(degree=1, categorical=["nozzle"], transform=None)
    return surface.fit(X, (X["pulse (µs)"] - X["lambda"]).rename("yield"))


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Ra<=8", ["Ra <= 8"]),
        ("  Ra  ≥ −1.5e-3 ", ["Ra >= -0.0015"]),
        ("8 > Ra", ["Ra < 8"]),
        ("4 <= Ra < 8", ["Ra >= 4", "Ra < 8"]),
        ("8>=`Ra (µm)`>=.5", ["Ra (µm) <= 8", "Ra (µm) >= 0.5"]),
        ("Ra (µm) <= 8", ["Ra (µm) <= 8"]),
        ("feed, mm/rev > 0.1", ["feed, mm/rev > 0.1"]),
        ("fines <75 <= 3", ["fines <75 <= 3"]),
        ("0 <= 5", ["0 <= 5"]),
        ("1 < 2*Ra + `Ra (µm)` <= 8", ["2*Ra + `Ra (µm)` > 1", "2*Ra + `Ra (µm)` <= 8"]),
        ("2*Ra <= 1 + sqrt(Ra)", ["2*Ra - (1 + sqrt(Ra)) <= 0"]),
    ],
)
def test_limits_are_read(text, read):
    assert list(map(str, parse_limit(text, NAMES))) == read


@pytest.mark.parametrize(
    "text",
    ["Ra", "", "Ra = 8", "Ra =< 8", "Ra <= 8,5", "Ra <= nan", "Ra <= 1e999", "4 < Ra > 8", "Ra <= 4+4", "Ra<=Ra"],
)
def test_malformed_limits_are_quoted(text):
    with pytest.raises(ValueError, match="cannot read the limit") as raised:
        parse_limit(text, NAMES)
    assert repr(text) in str(raised.value)


def test_strict_limits_leave_their_value_out(model):
    search = {"bounds": {"lambda": (1.25, 1.75, 0.25)}, "points": 3, "extrapolate": True, "maximize": "lambda"}
    assert fs.sweep(model, limits="lambda <= 1.5", **search).table["lambda"].tolist() == [1.5]
    assert fs.sweep(model, limits="lambda < 1.5", **search).table["lambda"].tolist() == [1.25]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2*`pulse (µs)` - lambda/4 + 1e-1", lambda p, k, t: 2 * p - k / 4 + 0.1),
        ("-lambda^2 + 2**-lambda", lambda p, k, t: -(k**2) + 2**-k),
        ("max(lambda, 1.5, `pulse (µs)`) * abs(yield)", lambda p, k, t: np.maximum(p, k).clip(1.5) * abs(t["yield"])),
        ("sqrt(exp(lambda)) + log(lambda) * sin(pi/2)", lambda p, k, t: np.exp(k / 2) + np.log(k)),
        (
            "3*(tool == 'a b') + nozzle + (nozzle == 0.4)",
            lambda p, k, t: 3 * (t.tool == "a b") + t.nozzle + (t.nozzle == 0.4),
        ),
        ("later + 1", lambda p, k, t: 2 * k + 1),
    ],
)
def test_formulas_are_worked_out(model, formula, expected):
    define = {"q": formula, "later": "2*lambda"}
    table = fs.sweep(model, points=4, minimize="q", maximize="lambda", by="nozzle", define=define).table
    np.testing.assert_allclose(table.q, expected(table["pulse (µs)"], table["lambda"], table), atol=1e-12)


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ({"minimize": None}, "minimize or maximize"),
        ({"minimize": "Rz"}, "'Rz'"),
        ({"minimize": "tool"}, "categorical"),
        ({"maximize": "yield"}, "both"),
        ({"limits": ["Rz <= 1"]}, "names 'Rz'"),
        ({"limits": ["2*yeild <= 1"]}, "names 'yeild'"),
        ({"limits": ["tool <= 1"]}, "categorical"),
        ({"limits": ["1" * 2000]}, "characters"),
        ({"confidence": 1}, "confidence"),
        ({"confidence": 0.4}, "confidence"),
        ({"target": {"Rz": 1}}, "target names 'Rz'"),
        ({"target": {"yield": "high"}}, "target of 'yield' must be a finite number"),
        ({"target": 50}, "target must map"),
        ({"tolerance": {"lambda": -1}}, "tolerance of 'lambda'.*not -1"),
        ({"tolerance": {"yield": 1}}, "tolerance names 'yield', but the inputs are"),
        ({"tolerance": {"tool": 1}}, "categorical"),
        ({"by": "lambda"}, "by must"),
        ({"by": "nothing"}, "by must"),
        ({"extrapolate": "no"}, "extrapolate"),
        ({"resolution": 0}, "resolution"),
        ({"executor": 2}, "executor"),
        ({"define": "q = 1"}, "define must map"),
        ({"define": {"q": "pulse + 1"}}, "'pulse'.*backticks"),
        ({"define": {"q": "lambda +"}}, "cannot define 'q'"),
        ({"define": {"q": ""}}, "cannot define 'q'"),
        ({"define": {"q": "lambda # 2"}}, "cannot define 'q'"),
        ({"define": {"q": "lambda.real"}}, "cannot define 'q'"),
        ({"define": {"q": "print(1)"}}, "no function 'print'"),
        ({"define": {"q": "(" * 3000 + "1" + ")" * 3000}}, "cannot define 'q'"),
        ({"define": {"q": "+".join("1" * 4000)}}, "too deeply"),
        ({"define": {"q": "tool * 2"}}, "categorical"),
        ({"define": {"q": "tool == 'd'"}}, "'d' is not a level"),
        ({"define": {"q": "r", "r": "q"}}, "depends on itself"),
        ({"define": {"yield": "1"}}, "cannot replace"),
        ({"define": {"lambda": "yield"}}, "by a response"),
        ({"bounds": {"lambda": (0, 2)}}, "'lambda'.*training range.*extrapolate"),
    ],
)
def test_bad_goals_are_named(model, goals, message):
    with pytest.raises(ValueError, match=message):
        fs.sweep(model, points=3, **{"minimize": "yield"} | goals)


@pytest.mark.parametrize("limits", [None, "y < 1", "2*y < 1"])
def test_confidence_needs_a_standard_deviation(limits):
    model = fs.LSSVM().fit(np.arange(8.0)[:, None], np.arange(8.0))
    with pytest.raises(ValueError, match="LSSVM gives none"):
        fs.sweep(model, points=3, minimize="y", limits=limits, confidence=0.9)


def test_a_misspelt_keyword_is_not_ignored(model):
    with pytest.raises(TypeError, match="'limit'"):
        fs.sweep(model, minimize="yield", limit="yield < 1")


def test_goals_say_which_columns_need_a_model():
    goals = {"minimize": "cost", "limits": "Ra (µm) < 3", "define": {"cost": "a / `tool life`"}}
    columns = ["run", "tool life", "cost", "Ra (µm)"]
    assert fs.goal_responses(["a"], columns, **goals) == ["tool life", "Ra (µm)"]
