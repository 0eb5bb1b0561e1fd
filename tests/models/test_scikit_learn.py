"""The families as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from families import FAMILIES, each_family
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

WORDING = "refused with a ValueError, in words of ours where the check wants scikit-learn's"
EXPECTED_FAILURES = {
    "check_estimators_unfitted": "our NotFittedError has the same bases, but scikit-learn's would mean importing it",
    "check_fit2d_predict1d": "an array of one dimension is one point",
    "check_n_features_in_after_fitting": f"too few columns are {WORDING}",
    "check_complex_data": f"complex numbers are {WORDING}",
    "check_estimators_empty_data_messages": f"a table with no input is {WORDING}",
    "check_fit2d_1sample": f"a table of one row is {WORDING}",
}


@each_family
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
def test_the_estimator_checks_fail_only_where_expected(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert failed.keys() == EXPECTED_FAILURES.keys()
    assert all(isinstance(failed[name].__cause__, ValueError) for name in failed if WORDING in EXPECTED_FAILURES[name])
    assert sum(one["status"] == "passed" for one in results) > 40


@each_family
def test_a_pipeline_may_pass_tables(model):
    X, y, _ = experiment()
    X, model = X.drop(columns="tool"), clone(model).set_params(transform=None)
    pipeline = make_pipeline(StandardScaler(), model).set_output(transform="pandas").fit(X, y)
    assert pipeline[-1].inputs_ == list(X)
    scaled = pd.DataFrame(StandardScaler().fit_transform(X), columns=X.columns)
    np.testing.assert_array_equal(pipeline.predict(X), clone(model).fit(scaled, y).predict(scaled))


def test_the_transform_is_a_setting_and_no_attribute():
    model = clone(FAMILIES["lssvm"]).set_params(transform="log")
    assert clone(model).get_params()["transform"] == "log"
    with pytest.raises(AttributeError, match="get_params"):
        model.transform  # noqa: B018
