"""Sobol indices: the share of a response's variance that each input accounts for."""

import numpy as np
import pandas as pd

from .. import progress
from .._arrays import Floats
from .._memory import check_fits
from .._parallel import serial_blas
from .._settings import check_integer, listed
from ..data.factors import centre_and_scale
from ..data.indicators import indicator_columns
from ..data.training import Training
from ..models.base import Model
from ..notices import Notice, announce
from .cross_validation import check_model

MAX_SAMPLES = 2**20
# An input is strongly correlated with the others if they explain this share of its variance.
_STRONG = 0.6
# Variation below this share of a response's size is rounding.
_ROUNDING = 64 * np.finfo(np.float64).eps


def sensitivity(model: Model, *, samples: int = 8192, random_state: int = 0) -> pd.DataFrame:
    """Sobol indices: the share of each response's predicted variance that each input accounts for.

    Inputs vary independently and evenly over their training range, in logs if they are so modelled, or over their
    levels. Runs whose inputs are strongly correlated therefore get a `SurrogateWarning`.

    Parameters
    ----------
    model : Model
        Fitted.
    samples : int
        Rounded up to a power of two. It takes `samples` × (inputs + 2) predictions.
    random_state : int

    Returns
    -------
    DataFrame indexed by (response, input)
        `first` is the share that an input explains alone, and `total` includes its interactions.
        `attrs["notices"]` keeps any notice.

    References
    ----------
    Saltelli, A. et al. (2010). Variance based sensitivity analysis of model output. Design and estimator for the total
    sensitivity index. Computer Physics Communications, 181(2), 259–270.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> plane = fs.ResponseSurface(degree=1).fit({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, [1, 3, 2, 4])
    >>> fs.sensitivity(plane)["first"].round(2).tolist()
    [0.2, 0.8]
    """
    from scipy.stats import qmc, sobol_indices

    check_model(model)
    factors = model._training.factors
    power = (check_integer("samples", samples, 2, MAX_SAMPLES) - 1).bit_length()
    inputs, responses = len(factors.names), model.responses_
    check_fits(8 * 2**power * inputs * (14 + 2 * len(responses)), f"{2**power:,} samples", "lower samples")
    unit = qmc.Sobol(2 * inputs, rng=check_integer("random_state", random_state, 0)).random_base2(power).T
    notices = []
    if correlated := _correlated_inputs(model._training):
        text = (
            f"The inputs {listed(correlated)} are strongly correlated in the runs. Sobol indices vary them "
            "independently, so they rest on predictions far from any run and may mislead."
        )
        notices.append(Notice("correlated-inputs", text, warns=True))
    announce(*notices)
    spans = np.where(factors.categorical, factors.level_counts, factors.upper - factors.lower)
    unit = unit.reshape(2, inputs, -1)
    codes = factors.lower[:, None] + spans[:, None] * unit
    for position, floor in factors.log_inputs.floors.items():
        least = max(factors.lower[position], floor)
        codes[:, position] = least * (factors.upper[position] / least) ** unit[:, position]
    first, second = map(factors.points, codes)

    with progress.task("Sensitivity", inputs + 2) as advance:

        def predict(points: Floats) -> Floats:
            values = model.predict(points).reshape(len(points), -1).T
            advance()
            return values

        f_A, f_B = predict(first), predict(second)
        f_AB = np.array([predict(np.where(np.arange(inputs) == one, second, first)) for one in range(inputs)])
    finite = np.isfinite(f_A + f_B + f_AB).all(axis=(0, 2))
    if not finite.all():
        raise ValueError(f"the prediction of {responses[finite.argmin()]!r} is not finite all over the training range")
    shares = np.zeros((len(responses), inputs, 2))
    for response in np.flatnonzero(np.ptp(f_A, axis=1) > _ROUNDING * np.abs(f_A).max(axis=1)):
        # Given twice, because SciPy squeezes a single response of a single input down to no array at all.
        twice = [response, response]
        found = sobol_indices(func={"f_A": f_A[twice], "f_B": f_B[twice], "f_AB": f_AB[:, twice]}, n=2**power)
        shares[response] = np.column_stack([found.first_order[0], found.total_order[0]]).clip(0, 1)
    # Sampling error could put the part above the whole.
    shares[..., 0] = shares.min(axis=2)
    index = pd.MultiIndex.from_product([responses, factors.names], names=["response", "input"])
    table = pd.DataFrame(shares.reshape(-1, 2), index, ["first", "total"])
    table.attrs["notices"] = notices
    return table


def _correlated_inputs(training: Training) -> list[str]:
    """By adjusted R² on all the other inputs, which also finds a mixture of many weakly correlated parts."""
    columns, parts = indicator_columns(training)
    centre, scale = centre_and_scale(columns)
    standard = (columns - centre[:, None]) / scale[:, None]
    with serial_blas():
        correlation = standard @ standard.T / (training.rows - 1) + 1e-10 * np.eye(len(columns))
        inverse = np.linalg.inv(correlation)
    names = []
    for name, part in zip(training.factors.names, parts, strict=True):
        width = part.stop - part.start
        unexplained = width / np.sum(inverse[part, part] * correlation[part, part])
        if unexplained * (training.rows - 1) / max(training.rows - 1 - len(columns) + width, 1) < 1 - _STRONG:
            names.append(name)
    return names
