import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs
from fastsurrogate.optimize.advice import advise
from fastsurrogate.plot.words import chance, rounded

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::fastsurrogate.SurrogateWarning")


class Page(HTMLParser):
    """A report's visible text, its tags, and the text inside its figures."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.attributes, self.figures = "", set(), set(), {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(attributes := dict(attributes))
        if tag == "img":
            drawing = base64.b64decode(attributes["src"].removeprefix("data:image/svg+xml;base64,"), validate=True)
            self.figures[attributes["alt"]] = "".join(ElementTree.fromstring(drawing).itertext())

    def handle_data(self, data):
        self.text += data.strip() + " " * bool(data.strip())

    def in_order(self, *phrases):
        places = [self.text.index(phrase) for phrase in phrases]
        return places == sorted(places)


@pytest.fixture
def report(tmp_path):
    def write(*arguments, **keywords):
        fs.report(tmp_path / "report.html", *arguments, **keywords)
        return Page(tmp_path / "report.html")

    return write


def test_the_edm_report_leads_with_the_knee_and_refitted_errors(edm_ml, report):
    front = fs.sweep(edm_ml, points=51, minimize=["Ra", "OC"], maximize="MRR", limits=["Ra <= 8", "OC <= 0.12"])
    settings = dict(dict.items(matplotlib.rcParams))
    page = report(edm_ml, front)
    assert page.in_order("Recommended settings", "How far to trust", "The trade-off", "Validation", "Effects of")
    knee = advise(front).table.loc[["knee"]]
    (low, *_), (high, *_) = (end[0] for end in edm_ml.predict_interval(knee))
    setting = "material Graphite current {current:g} pulse {pulse:g} Expect Ra {Ra:.2f}".format_map(knee.iloc[0])
    assert f"{setting} {low:.2f} to {high:.2f}" in page.text
    assert "max MRR, to pass 95%" in page.text
    refitted, flattering = (one.metrics.loc["Ra", "rmse"] for one in (fs.cross_validate(edm_ml), edm_ml.loo()))
    assert f" {refitted:#.4g} " in page.text
    assert f"{flattering:#.4g}" not in page.text
    assert {"Pareto front", "Residuals in run order", "Interactions", "Contour maps"} < set(page.figures)
    assert page.attributes <= {"alt", "src", "class", "lang", "charset", "name", "content", "http-equiv"}
    assert not page.tags & {"script", "link", "iframe", "a"}
    assert "url(" not in page.text
    assert dict(dict.items(matplotlib.rcParams)) == settings


@pytest.mark.parametrize("model", [fs.LSSVM(), fs.MGGP(population=20, generations=3, runs=1)], ids=repr)
def test_a_useless_model_is_called_that_above_its_recommendation(model, report):
    random = np.random.default_rng(1)
    model.fit(random.random((20, 1)), random.normal(size=20))
    page = report(model, fs.sweep(model, points=9, minimize="y"))
    assert page.in_order("no better than the mean", "Recommended settings")


def test_markup_stays_text_with_only_categorical_inputs_and_a_front_per_level(report):
    kind, flag, response = "<script>alert(1)</script>", '"><i> & $x_$', "</title><u>温度"
    X = pd.DataFrame({kind: ["<s>a", "b\x07", "c"] * 4, flag: [True, False] * 6})
    model = fs.ResponseSurface(degree=1).fit(X, pd.Series(np.tile([1, 2, 9.0], 4) + X[flag], name=response))
    page = report(model, fs.sweep(model, minimize=response, limits=f"{response} <= 5", by=kind), title="<em>$")
    assert not page.tags & {"script", "i", "u", "s", "em"}
    assert all(text in page.text for text in ("<em>$", flag, response, f"Nothing is feasible for {kind} = c"))
    assert flag in page.figures["Main effects"]


def test_thirty_inputs_and_no_front(report):
    X = np.random.default_rng(0).random((70, 30))
    page = report(fs.ResponseSurface(degree=1, transform="log").fit(X, np.exp(5 * X[:, 29] + X.sum(axis=1))))
    assert "Recommended" not in page.text
    assert all(text in page.text for text in ("10 of 30 inputs", "y, in logs"))
    assert "x29" in page.figures["Contour maps"]


def test_several_models_and_a_setting_beyond_the_runs(edm, report):
    X, y = edm
    models = [
        fs.GaussianProcess().fit(X[["current"]], y["OC"]),
        fs.ResponseSurface(degree=1).fit(X[["current"]], y["Ra"]),
    ]
    front = fs.sweep(models, points=5, maximize="Ra", bounds={"current": (5, 30)}, extrapolate=True)
    page = report(models, front, [fs.cross_validate(model) for model in models])
    assert page.in_order("the runs gave 4.2 to 9.7", "Recommended settings")


def test_a_model_that_cannot_be_validated_is_called_that(report):
    assert "could not be validated" in report(fs.ResponseSurface(degree=1).fit([[0.0], [1.0]], [1.0, 2.0])).text


def test_flattering_or_foreign_results_are_refused_and_nothing_is_lost(edm, edm_ml, tmp_path):
    (path := tmp_path / "report.html").write_text("earlier")
    other = fs.ResponseSurface().fit(edm[0], 2 * edm[1])
    for keywords, message in [
        ({"validation": edm_ml.loo()}, "must come from cross_validate"),
        ({"validation": fs.evaluate(edm_ml, *edm)}, "must come from cross_validate"),
        ({"validation": fs.cross_validate(other)}, "not of the rows"),
        ({"front": fs.sweep(other, points=3, minimize="Ra")}, "another model"),
    ]:
        with pytest.raises(ValueError, match=message):
            fs.report(path, edm_ml, **keywords)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("value", "span", "text"),
    [
        (5.0649, 5.5, "5.06"),
        (1e9 + 0.256, 1, "1000000000.26"),
        (3.14159e-12, 5e-12, "3.14e-12"),
        (12345.6, 0, "12300"),
        (np.nan, 1, "–"),
    ],
)
def test_numbers_keep_the_digits_that_vary(value, span, text):
    assert rounded(value, 3, span) == text


def test_a_mixture_gets_a_triangle_and_its_next_runs_and_no_front_of_one_point(report):
    blends = pd.DataFrame([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)], columns=list("abc")) * 25.0
    y = blends["a"] * blends["b"] / 100 + np.random.default_rng(0).normal(10, 0.3, len(blends))
    model = fs.ResponseSurface().fit(blends, y.rename("y"))
    page = report(model, fs.optimum(model, maximize="y"), next_runs=fs.suggest(model, 2, maximize="y"))
    assert "Ternary maps" in page.figures
    assert not {"Pareto front", "Contour maps", "Relevance of the inputs"} & set(page.figures)
    assert page.in_order("Recommended settings", "Runs to make next", "How far to trust", "Terms of y")


def test_a_chance_is_never_rounded_up_to_a_pass_or_a_certainty():
    assert [chance(one) for one in (0.0, 0.9499, 0.95, 1.0)] == ["<1%", "94%", "95%", ">99%"]
