"""HTML in which all text is escaped unless it was made here."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import Any

from matplotlib.figure import Figure

# The page needs nothing but itself, and a browser is told to allow nothing else.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SHORT_LABEL = 24


class Html(str):
    """Finished markup."""


def joined(*parts: Any) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(name: str, *content: Any, kind: str = "") -> Html:
    opening = f'{name} class="{kind}"' if kind else name
    return Html(f"<{opening}>{joined(*content)}</{name}>" + ("" if name in ("b", "small", "td", "th") else "\n"))


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]], kind: str = "") -> Html:
    """The first cell of each row names it."""
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = (
        tag("tr", tag("th", name, kind="" if len(name) > _SHORT_LABEL else "short"), *(tag("td", one) for one in cells))
        for name, *cells in rows
    )
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body), kind=kind), kind="table")


def picture(figure: Figure, description: str, caption: str) -> Html:
    figure.savefig(drawing := io.BytesIO(), format="svg", dpi=150, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    return tag("figure", Html(f'<img alt="{escape(description)}" src="{source}">'), tag("figcaption", caption))


def page(title: str, *content: Html) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    head = tag(
        "head",
        Html('<meta charset="utf-8">\n<meta name="viewport" content="width=device-width, initial-scale=1">\n'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'),
        tag("title", title),
        tag("style", Html(style)),
    )
    return f'<!doctype html>\n<html lang="en">\n{head}{tag("body", tag("main", tag("h1", title), *content))}</html>\n'
