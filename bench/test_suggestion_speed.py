"""The time to fit and suggest one run, beside Optuna's `GPSampler`, which starts from its last fit."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
from suggestion_problems import FUNCTIONS, TRADE_OFFS, Formula

import fastsurrogate as fs

_BY_NAME = {function.name: function for function in FUNCTIONS}
CASES = {
    **{
        name: (_BY_NAME[name].simulator(0), _BY_NAME[name].inputs, 1, rows)
        for name, rows in (("Branin", 20), ("Hartmann 6", 40), ("Griewank 8", 60))
    },
    **{one.name: (one.responses, one.inputs, len(one.reference), 30) for one in TRADE_OFFS[::2]},
}


@pytest.mark.parametrize(("simulator", "inputs", "objectives", "rows"), CASES.values(), ids=CASES)
def test_fit_and_suggest(race: Any, simulator: Formula, inputs: int, objectives: int, rows: int) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    X = pd.DataFrame(np.random.default_rng(0).random((rows, inputs))).add_prefix("x")
    Y = pd.DataFrame([simulator(unit) for unit in X.to_numpy()]).add_prefix("y")
    goals = {"minimize": list(Y)[:objectives], "limits": [f"{name} <= 0" for name in list(Y)[objectives:]]}
    study = optuna.create_study(directions=["minimize"] * objectives, sampler=optuna.samplers.GPSampler(seed=0))
    ranges = dict.fromkeys(X, optuna.distributions.FloatDistribution(0, 1))
    for setting, responses in zip(X.to_dict("records"), Y.to_numpy().tolist(), strict=True):
        study.enqueue_trial(setting)
        trial = study.ask(ranges)
        for position, value in enumerate(responses[objectives:]):
            trial.set_constraint(f"g{position}", value)
        study.tell(trial, responses[:objectives])

    def ours() -> pd.DataFrame:
        return fs.suggest(fs.GaussianProcess().fit(X, Y), bounds=dict.fromkeys(X, (0, 1)), **goals)

    def theirs() -> dict[str, float]:
        trial = study.ask(ranges)
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return trial.params

    def both_within_bounds(chosen: pd.DataFrame, setting: dict[str, float]) -> bool:
        return all(0 <= value <= 1 for name in X for value in (chosen[name].item(), setting[name]))

    size = f"n = {rows}, d = {inputs}" + (f", {objectives} objectives and a limit" if objectives > 1 else "")
    race("Fit and suggest one run", size, ours, {"Optuna": theirs}, both_within_bounds, target=10)
