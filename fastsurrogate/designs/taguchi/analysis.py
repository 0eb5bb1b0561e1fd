"""Signal-to-noise ratios, response tables and the best levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Floats, Ints
from ..._settings import as_names, check_choice, listed
from ...data.columns import as_table, cell_error, columns_of
from ...data.factors import Factors, Level
from ...data.runs import run_labels
from ...data.training import Training, read_training
from .additive import AdditiveModel

GOALS = ("smaller", "larger", "nominal", "variance")
MAX_TOTAL_LEVELS = 500


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyze` found. A higher S/N, in dB, is better for every goal.

    `signal_to_noise` and `means` are averages by (factor, level), and `runs` has both for each run. `anova` is of the
    S/N. `best` maps each factor to a level, where the additive model expects the S/N `predicted` and the mean reading
    `predicted_mean`. `notes` says in sentences what this design cannot tell.
    """

    goal: str
    runs: pd.DataFrame
    signal_to_noise: pd.Series
    means: pd.Series
    anova: pd.DataFrame
    anova_of_means: pd.DataFrame
    best: dict[str, Level]
    predicted: float
    predicted_mean: float
    notes: list[str]

    @property
    def delta(self) -> pd.Series:
        """Each factor's highest average S/N less its lowest."""
        return self.response_table()["delta"]

    @property
    def rank(self) -> pd.Series:
        """1 for the factor with the largest delta."""
        return self.response_table()["rank"]

    def response_table(self, of: str = "signal_to_noise") -> pd.DataFrame:
        """A row per factor, with its sorted levels' averages of "signal_to_noise" or "means", delta and rank."""
        check_choice("of", of, ("signal_to_noise", "means"))
        by_factor = getattr(self, of).groupby(level="factor", sort=False)
        rows = [{f"level {number}": value for number, value in enumerate(one, 1)} for _, one in by_factor]
        table = pd.DataFrame(rows, index=pd.Index(list(self.best), name="factor"))
        delta = table.max(axis=1) - table.min(axis=1)
        # Rounding must not split a tie.
        rank = (delta / (delta.max() or 1)).round(10).rank(method="min", ascending=False)
        return table.assign(delta=delta, rank=rank.astype(int))

    def __repr__(self) -> str:
        best = ", ".join(f"{name} = {level}" for name, level in self.best.items())
        parts = [
            f"S/N in dB, goal {self.goal!r}\n{self.response_table().round(2).to_string(na_rep='')}",
            f"Analysis of variance of the S/N\n{self.anova.round(3).to_string(na_rep='')}",
            f"Best: {best}; predicted S/N {self.predicted:.2f} dB and mean {self.predicted_mean:.6g}",
        ]
        return "\n\n".join([*parts, *self.notes])


def analyze(X: Any, y: Any, goal: str = "smaller", *, pool: Any = None) -> Analysis:
    """Rank the factors in `X`, whose values are all taken as levels, by their effect on the S/N of `y`.

    Each row is a run, and the columns of `y` are its repeated readings. The S/N is −10 log₁₀ mean(y²) for the goal
    "smaller", −10 log₁₀ mean(1/y²) for "larger", 10 log₁₀(ȳ²/s²) for "nominal" and −10 log₁₀ s² for "variance". For the
    last two, if `y` is one column, the rows with equal settings are one run's readings.

    `pool` names factors that count as error in the analysis of variance and stay out of the prediction.
    """
    check_choice("goal", goal, GOALS)
    inputs = as_table(X, "X", "x")
    training = read_training(X, y, "rows", [str(name) for name in inputs.columns])
    factors, levels = training.factors, training.codes.astype(np.int64)
    if (total := factors.level_counts.sum()) > MAX_TOTAL_LEVELS:
        raise ValueError(
            f"the factors have {total:,} levels in all, {factors.names[factors.level_counts.argmax()]!r} alone "
            f"{factors.level_counts.max()}; the limit is {MAX_TOTAL_LEVELS}. Fit a model to continuous settings"
        )
    pooled = [factors.position(name) for name in as_names(pool)]
    kept = [factor for factor in range(len(levels)) if factor not in pooled]
    first_rows, ratios, means = _per_run(training, columns_of(as_table(y, "y", "y")), goal)

    model = AdditiveModel(factors.names, levels[:, first_rows])
    anova = model.anova(ratios, kept)
    confounded = [
        factors.names[k] for k, df in zip(kept, anova["df"], strict=False) if df < factors.level_counts[k] - 1
    ]
    # Where levels meet unevenly, a plain average carries part of the other factors' effects.
    averages = model.averages(ratios)
    fitted = np.isin(model.factor_of, [] if confounded else kept)
    merit = np.where(fitted, model.effects(ratios, kept)[0], averages)
    best = [int(part.argmax()) for part in np.split(merit, model.starts[1:])]
    index = _level_index(factors)
    notes = _notes(model, anova, confounded)
    if goal == "smaller" and training.measured.min() < 0:
        notes.append("Some readings are negative: the goal 'smaller' favours readings near zero, not the lowest.")
    return Analysis(
        goal,
        pd.DataFrame({"signal_to_noise": ratios, "mean": means}, index=inputs.index[first_rows]),
        pd.Series(averages, index, name="signal_to_noise"),
        pd.Series(model.averages(means), index, name="means"),
        anova,
        model.anova(means, kept),
        {name: factors.levels[name][level] for name, level in zip(factors.names, best, strict=True)},
        model.predict(ratios, kept, best),
        model.predict(means, kept, best),
        notes,
    )


def _per_run(training: Training, columns: list[pd.Series], goal: str) -> tuple[Ints, Floats, Floats]:
    """Each run's first row, S/N and mean."""
    readings, spread = training.measured, goal in ("nominal", "variance")
    if goal == "larger" and (readings <= 0).any():
        reading, row = np.argwhere(readings <= 0)[0]
        raise cell_error(columns[reading], row, "the goal 'larger' needs readings above zero")
    run = run_labels(training.codes, pd.RangeIndex(training.rows)) if spread and len(readings) == 1 else training.runs
    first_rows, counts = np.unique(run, return_index=True)[1], np.bincount(run) * len(readings)
    if spread and counts.min() < 2:
        problem = f"the goal {goal!r} needs repeated readings of each run, as several columns or as repeated rows"
        raise cell_error(columns[0], first_rows[counts.argmin()], problem)

    def mean(values: Floats) -> Floats:
        return np.bincount(run, values.sum(axis=0)) / counts

    first = readings[0, first_rows]
    means = first + mean(readings - first[run])  # Exact for equal readings, whose variance must be 0.
    with np.errstate(all="ignore"):
        if spread:
            loss = mean((readings - means[run]) ** 2) * counts / (counts - 1) / (means**2 if goal == "nominal" else 1)
        else:
            loss = mean(readings ** (2 if goal == "smaller" else -2))
        ratios = -10 * np.log10(loss)
    if not np.isfinite(ratios).all():
        bad = int(np.isfinite(ratios).argmin())
        cause = "are all equal" if spread and not loss[bad] > 0 else "average zero"
        raise cell_error(columns[0], first_rows[bad], f"this run's readings {cause}, so its {goal!r} S/N is infinite")
    return first_rows, ratios, means


def _level_index(factors: Factors) -> pd.MultiIndex:
    """(factor, level) in the factors' own order, which pandas can still look up without sorting."""
    codes, distinct = pd.factorize(np.array([one for name in factors.names for one in factors.levels[name]], object))
    owners = np.repeat(np.arange(len(factors.names)), factors.level_counts)
    return pd.MultiIndex([factors.names, pd.Index(distinct, dtype=object)], [owners, codes], names=["factor", "level"])


def _notes(model: AdditiveModel, anova: pd.DataFrame, confounded: list[str]) -> list[str]:
    notes = []
    if anova["df"].iloc[-1] == 0:
        notes.append(
            "The design is saturated: no runs are left to measure the error, so there is no F or p. "
            "Pool the weakest factors to get them."
        )
    if confounded:
        notes.append(
            f"These runs cannot fully tell the effects of {listed(confounded)} from those of the other factors. "
            "The best levels come from plain averages, and may have no prediction."
        )
    elif not model.orthogonal:
        notes.append(
            "The design is unbalanced, so plain averages mix the factors' effects. The best levels and each sum of "
            "squares allow for the other factors, and the contributions need not add up to 100%."
        )
    return notes
