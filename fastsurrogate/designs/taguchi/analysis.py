"""Signal-to-noise ratios, response tables and the best levels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._arrays import Floats, Ints
from ..._settings import as_names, check_choice, listed
from ...data.columns import as_table, cell_error, columns_of
from ...data.factors import Factors, Level
from ...data.frames import Data
from ...data.runs import run_labels
from ...data.training import Training, read_training
from ...notices import Notice, announce
from ..aliasing import alias_notices
from .additive import AdditiveModel

GOALS = ("smaller", "larger", "nominal", "variance")
MAX_TOTAL_LEVELS = 500


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyze` found. A higher signal-to-noise ratio (S/N), in dB, is better for every goal.

    Attributes
    ----------
    goal : str
    runs : DataFrame
        Each run's `signal_to_noise` and `mean`.
    signal_to_noise, means : Series
        Averages by (factor, level).
    anova, anova_of_means : DataFrame
        `df`, `sum_sq`, `mean_sq`, `F`, `p` and `contribution` in percent, for each factor and "Residual".
    best : dict
        Each factor's level with the highest S/N.
    predicted, predicted_mean : float
        The S/N and the mean reading that the main effects lead one to expect at `best`.
    notices : list of Notice
        What these runs cannot tell, such as which effects are aliased.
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
    notices: list[Notice]

    @property
    def notes(self) -> list[str]:
        """The texts of `notices`."""
        return [notice.text for notice in self.notices]

    @property
    def delta(self) -> pd.Series:
        """Each factor's highest average S/N less its lowest."""
        return self.response_table()["delta"]

    @property
    def rank(self) -> pd.Series:
        """1 for the factor with the largest delta."""
        return self.response_table()["rank"]

    def response_table(self, of: str = "signal_to_noise") -> pd.DataFrame:
        """Each factor's averages by level, side by side.

        Parameters
        ----------
        of : {"signal_to_noise", "means"}

        Returns
        -------
        DataFrame
            A row per factor, with the averages at its sorted levels, `delta` and `rank`.
        """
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


def analyze(X: Data, y: Data, goal: str = "smaller", *, pool: str | Iterable[str] | None = None) -> Analysis:
    """Rank factors by their effect on the signal-to-noise ratio (S/N), and find their best levels.

    Parameters
    ----------
    X : DataFrame or array of shape (runs, factors)
        Every value is taken as a level.
    y : DataFrame or array of shape (runs,) or (runs, readings)
        The repeated readings of each run. NaN is a missing reading.
    goal : {"smaller", "larger", "nominal", "variance"}
        The S/N is −10 log₁₀ mean(y²), −10 log₁₀ mean(1/y²), 10 log₁₀(ȳ²/s²) or −10 log₁₀ s². For the last two, if
        `y` is one column, the rows with equal settings are one run's readings.
    pool : str or list of str, optional
        Factors that count as error in the analysis of variance, and stay out of the prediction.

    Returns
    -------
    Analysis

    References
    ----------
    Phadke, M. S. (1989). Quality Engineering Using Robust Design. Prentice Hall.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.turning()
    >>> analysis = fs.taguchi.analyze(runs[["texture", "speed", "feed", "depth"]], runs[["Rz1", "Rz2", "Rz3"]])
    >>> analysis.rank.idxmin()
    'feed'
    """
    check_choice("goal", goal, GOALS)
    inputs, columns = as_table(X, "X", "x"), columns_of(as_table(y, "y", "y"))
    names = [str(name) for name in inputs.columns]
    training, notices = read_training(X, y, "rows", names), []
    if training.censoring is not None or training.pass_fail:
        raise ValueError("a signal-to-noise ratio needs numbers, not bounds or pass/fail; fit a GaussianProcess")
    if (unread := np.isnan(training.measured).all(axis=0)).any():
        if np.count_nonzero(~unread) < 2:
            raise ValueError(f"only {np.count_nonzero(~unread)} of the {training.rows} runs have a reading")
        text = f"There is no reading in {training.name_rows(np.flatnonzero(unread))}, which the analysis leaves out."
        notices.append(Notice("missing-readings", text, warns=True))
        inputs, columns = inputs[~unread], [column[~unread] for column in columns]
        training = read_training(inputs, training.measured.T[~unread], "rows", names)
    factors, levels = training.factors, training.codes.astype(np.int64)
    if (total := factors.level_counts.sum()) > MAX_TOTAL_LEVELS:
        raise ValueError(
            f"the factors have {total:,} levels in all, {factors.names[factors.level_counts.argmax()]!r} alone "
            f"{factors.level_counts.max()}; the limit is {MAX_TOTAL_LEVELS}. Fit a model to continuous settings"
        )
    pooled = [factors.position(name) for name in as_names(pool)]
    kept = [factor for factor in range(len(levels)) if factor not in pooled]
    first_rows, ratios, means = _per_run(training, columns, goal)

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
    notices += _design_notices(model, anova, confounded)
    aliases = alias_notices(factors.names, training.codes[:, first_rows], factors.categorical)
    notices += [notice for notice in aliases if notice.code in ("aliased-effects", "partly-aliased-effects")]
    if goal == "smaller" and np.nanmin(training.measured) < 0:
        text = "Some readings are negative: the goal 'smaller' favours readings near zero, not the lowest."
        notices.append(Notice("negative-readings", text, warns=True))
    announce(*notices)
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
        notices,
    )


def _per_run(training: Training, columns: list[pd.Series], goal: str) -> tuple[Ints, Floats, Floats]:
    """Each run's first row, S/N and mean."""
    readings, spread = training.measured, goal in ("nominal", "variance")
    if goal == "larger" and (readings <= 0).any():
        reading, row = np.argwhere(readings <= 0)[0]
        raise cell_error(columns[reading], row, "the goal 'larger' needs readings above zero")
    run = run_labels(training.codes, pd.RangeIndex(training.rows)) if spread and len(readings) == 1 else training.runs
    read = ~np.isnan(readings)
    first_rows, counts = np.unique(run, return_index=True)[1], np.bincount(run, read.sum(axis=0))
    if spread and counts.min() < 2:
        problem = f"the goal {goal!r} needs repeated readings of each run, as several columns or as repeated rows"
        raise cell_error(columns[0], first_rows[counts.argmin()], problem)

    def mean(values: Floats) -> Floats:
        return np.bincount(run, values.sum(axis=0, where=read)) / counts

    first = readings[read.argmax(axis=0)[first_rows], first_rows]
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


def _design_notices(model: AdditiveModel, anova: pd.DataFrame, confounded: list[str]) -> list[Notice]:
    notices = []
    if anova["df"].iloc[-1] == 0:
        text = (
            "The design is saturated: no runs are left to measure the error, so there is no F or p. "
            "Pool the weakest factors to get them."
        )
        notices.append(Notice("saturated", text))
    if confounded:
        text = (
            f"These runs cannot fully tell the effects of {listed(confounded)} from those of the other factors. "
            "The best levels come from plain averages, and may have no prediction."
        )
        notices.append(Notice("confounded-factors", text, warns=True))
    elif not model.orthogonal:
        text = (
            "The design is unbalanced, so plain averages mix the factors' effects. The best levels and each sum of "
            "squares allow for the other factors, and the contributions need not add up to 100%."
        )
        notices.append(Notice("unbalanced", text))
    return notices
