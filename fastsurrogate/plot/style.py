"""What all figures share: colours, panels, and text that stays text. Nothing here touches pyplot."""

import io
import math
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.typing import ColorType

from .._arrays import Floats, Ints
from .._settings import as_names, listed

# Okabe and Ito's colours and viridis stay distinct under every kind of colour blindness.
BLUE, VERMILION, SKY = "#0072B2", "#D55E00", "#56B4E9"
COLOURS = BLUE, "#E69F00", "#009E73", VERMILION, "#CC79A7", SKY, "#F0E442", "#999999"
COLOUR_MAP = "viridis"
INK, GREY, PALE = "#222222", "#777777", "#E6E6E6"

MAX_PANELS = 120
# More markers than this go into a vector file as one image.
MANY_POINTS = 1000
_MOST_LEVEL_LABELS = 12

# One name, several, or by default all.
Names = str | Sequence[str] | None


class Picture(Figure):
    """A figure that a notebook can show without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def panels(
    count: int, columns: int | None = None, size: tuple[float, float] = (3.3, 3.1), **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes of `size` inches each, row after row."""
    if count > MAX_PANELS:
        raise ValueError(f"this figure would have {count:,} panels, and the limit is {MAX_PANELS}; name fewer to draw")
    columns = columns or math.ceil(count / math.ceil(count / 4))
    rows = math.ceil(count / columns)
    figure = Picture(
        figsize=(max(columns * size[0], 4.6), rows * size[1] + 0.6),
        layout=ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06),
    )
    cells = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(cells[number], axisbelow=True, **options) for number in range(count)]
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.tick_params(labelsize=9)
        one.grid(color=PALE, linewidth=0.6)
        one.locator_params(nbins=5, min_n_ticks=3)
    return figure, axes


def finished(figure: Figure, legend: Mapping[str, Artist] | None = None, title: str | None = None) -> Figure:
    """Add the legend and title, and keep matplotlib from reading a `$` in any name as mathematics."""
    width = figure.get_figwidth()
    figure.set_figheight(figure.get_figheight() + _room_for_slanted_labels(figure))
    if legend:
        labels = [label(text, 44) for text in legend]
        fitting = max(int(width / (0.7 + 0.07 * min(max(map(len, labels)), 44))), 1)
        rows = math.ceil(len(labels) / fitting)
        figure.set_figheight(figure.get_figheight() + 0.2 * (rows - 1))
        columns = math.ceil(len(labels) / rows)
        figure.legend(legend.values(), labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    if title:
        figure.suptitle(label(title, int(13 * width)), fontsize=10)
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    return figure


def _room_for_slanted_labels(figure: Figure) -> float:
    """In inches, so that they do not squeeze the panels."""
    longest: dict[int, int] = defaultdict(int)
    for axes in figure.axes:
        if (cell := axes.get_subplotspec()) is not None and axes.name != "3d":
            texts = [tick.label1 for tick in axes.xaxis.majorTicks if tick.label1.get_rotation()]
            row = cell.rowspan.start
            longest[row] = max([longest[row], *(len(line) for text in texts for line in text.get_text().splitlines())])
    return 0.06 * sum(longest.values())


def label(text: object, width: int = 34, lines: int = 3) -> str:
    """Text that fits beside a panel."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return textwrap.fill(printable, width, max_lines=lines, placeholder="…")


def key(marker: str = "o", colour: ColorType = BLUE, **options: Any) -> Line2D:
    """A marker for a legend."""
    return Line2D([], [], marker=marker, color=colour, **{"linestyle": "none", **options})


def dots(axes: Axes, x: Floats, y: Floats, colour: ColorType = BLUE, **options: Any) -> Line2D:
    """Markers that get smaller and fainter where there are many."""
    count = len(x)
    style = {
        "marker": "o",
        "markersize": 5 if count <= 100 else 2.5,
        "alpha": 1 if count <= 100 else 0.5,
        "markeredgewidth": 0,
    }
    return axes.plot(x, y, linestyle="none", color=colour, rasterized=count > MANY_POINTS, **{**style, **options})[0]


def bounded_readings(axes: Axes, x: Floats, y: Floats, censoring: Ints, markers: str) -> dict[str, Artist]:
    """Arrowheads that point to where the true values are: `markers` has the one for below, then that for above."""
    legend: dict[str, Artist] = {}
    for side, marker, text in zip((-1, 1), markers, ("at most this", "at least this"), strict=True):
        if (rows := censoring == side).any():
            legend[text] = dots(axes, x[rows], y[rows], INK, marker=marker, markersize=6)
    return legend


def mark_levels(axes: Axes, levels: Sequence[object]) -> None:
    """Put levels at 0, 1, … of the horizontal axis, slanted if they would touch."""
    step = math.ceil(len(levels) / _MOST_LEVEL_LABELS)
    labels = [label(f"{level:.10g}" if isinstance(level, float) else level, 18, 2) for level in levels[::step]]
    crowded = len(labels) * (max(map(len, labels)) + 1) > 26
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(0, len(levels), step), labels, **slant)
    axes.set_xlim(-0.5, len(levels) - 0.5)


def logarithmic(axes: Axes, sides: str) -> None:
    """Log scales on "x", "y" or "xy", with plain numbers for labels."""
    for side in sides:
        axes.set(**{f"{side}scale": "log"})
        axis: Axis = getattr(axes, f"{side}axis")
        low, high = axis.get_data_interval()
        if (ratio := high / max(low, axis.get_minpos())) < 50:
            axis.set_major_locator(MaxNLocator(4) if ratio < 5 else LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def chosen(argument: str, wanted: Names, known: Sequence[str]) -> list[str]:
    """The names asked for, or all."""
    names = as_names(wanted) or list(known)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{argument} names {listed(unknown)}, but the choice is {listed(known)}")
    return list(dict.fromkeys(names))


def check_kind(argument: str, value: object, attribute: str, kind: str) -> None:
    if not hasattr(value, attribute):
        raise ValueError(f"{argument} must be {kind}, not this {type(value).__name__}")


def bars(axes: Axes, values: pd.Series, pattern: str) -> None:
    """A horizontal bar for each entry, with its value."""
    axes.bar_label(axes.barh(range(len(values)), values, 0.7, color=BLUE), fmt=pattern, padding=2, fontsize=8)
    axes.set_yticks(range(len(values)), [label(name, 24, 2) for name in values.index])
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.margins(x=0.25)
    axes.grid(False, axis="y")


def share_vertical(axes: Sequence[Axes], name: str) -> None:
    """Give panels one vertical range, numbered and named at the start of each row."""
    ends = [end for one in axes for end in one.get_ylim()]
    for one in axes:
        one.set_ylim(min(ends), max(ends))
        if one is axes[0] or ((cell := one.get_subplotspec()) is not None and cell.is_first_col()):
            one.set_ylabel(label(name, 26))
        else:
            one.tick_params(axis="y", which="both", labelleft=False)
