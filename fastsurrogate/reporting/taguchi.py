"""A Taguchi analysis as tables, sentences and a record for scripts."""

from collections.abc import Iterator

from ..designs.taguchi import Analysis
from .tables import ANOVA, Table, figures, formatted, table_of


def tables(analysis: Analysis) -> Iterator[Table]:
    kinds = ("signal_to_noise", f"Mean S/N in dB, goal {analysis.goal}", ".2f"), ("means", "Means", "#.4g")
    for of, title, spec in kinds:
        table = analysis.response_table(of)
        levels = [", ".join(figures(getattr(analysis, of)[name].index)) for name in table.index]
        averages = [(str(name), figures(column, spec)) for name, column in table.items()]
        yield table_of(title, [("factor", list(table.index)), ("levels", levels), *averages], labels=2)
    anova = analysis.anova
    yield table_of("Analysis of variance of the S/N", [("source", list(anova.index)), *formatted(anova, ANOVA)])


def conclusions(analysis: Analysis) -> Iterator[str]:
    best = zip(analysis.best, figures(analysis.best.values()), strict=True)
    yield "Best levels: " + ", ".join(f"{name} = {level}" for name, level in best)
    if all(predicted := [*figures([analysis.predicted], ".2f"), *figures([analysis.predicted_mean], "#.4g")]):
        yield "Predicted there: S/N {} dB, mean {}".format(*predicted)


def record(analysis: Analysis) -> dict[str, object]:
    return {
        "goal": analysis.goal,
        "signal_to_noise": {name: analysis.signal_to_noise[name].to_dict() for name in analysis.best},
        "means": {name: analysis.means[name].to_dict() for name in analysis.best},
        "delta": analysis.delta.to_dict(),
        "rank": analysis.rank.to_dict(),
        "anova": analysis.anova.to_dict("index"),
        "best": analysis.best,
        "predicted": analysis.predicted,
        "predicted_mean": analysis.predicted_mean,
        "notes": analysis.notes,
    }
