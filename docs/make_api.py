"""Write the API pages from the docstrings: `python docs/make_api.py`. A test checks that they are up to date."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property, reduce
from pathlib import Path

import fastsurrogate as fs

FOLDER = Path(__file__).with_name("api")
# Each page's title and names. A module stands for its own public names.
PAGES = {
    "models": ("Models", "Model GaussianProcess LSSVM MGGP ResponseSurface Predictor load export_workbook"),
    "validation": ("Judging a model", "cross_validate evaluate compare sensitivity Validation"),
    "searching": ("Searching", "sweep optimum nsga2 pymoo_problem Front Grid pareto_mask goal_responses"),
    "planning": ("Planning runs", "design suggest campaign taguchi"),
    "tables": ("Tables", "read_table read_pieces write_table atomic split augment augmentation_check datasets"),
    "figures": ("Figures", "report plot"),
    "running": (
        "Notices, errors and threads",
        "Notice SurrogateWarning CellError NotFittedError InfeasibleError CoarseGridError "
        "set_threads get_threads progress",
    ),
}
_FIELDS = ("Parameters", "Returns", "Yields", "Raises", "Warns", "Attributes")


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    return {
        f"{page}.md": "\n\n".join([f"# {title}", *(part for name in names.split() for part in _entry(name))]) + "\n"
        for page, (title, names) in PAGES.items()
    }


def _entry(name: str) -> Iterator[str]:
    thing = reduce(getattr, name.split("."), fs)
    yield f"## `fs.{name}`"
    if inspect.ismodule(thing):
        yield _markdown(thing.__doc__)
        own = [key for key, one in vars(thing).items() if inspect.isfunction(one) and one.__module__ == thing.__name__]
        for member in getattr(thing, "__all__", [key for key in own if key[0] != "_"]):
            yield from _entry(f"{name}.{member}")
        return
    if not inspect.isclass(thing) or "Parameters\n" in thing.__doc__:
        yield f"`fs.{name}{_signature(thing)}`"
    yield _markdown(thing.__doc__)
    for member, value in _members(thing) if inspect.isclass(thing) else ():
        is_value = isinstance(value, property | cached_property)
        yield f"### `{name}.{member}{'' if is_value else _signature(getattr(thing, member))}`"
        yield _markdown(value.__doc__)


def _members(kind: type) -> list[tuple[str, object]]:
    """Those with a docstring of this package's. A family leaves what all models share to `Model`."""
    shared = fs.Model.__mro__ if kind is not fs.Model else ()
    found: dict[str, object] = {}
    for base in kind.__mro__:
        if base.__module__.startswith("fastsurrogate") and base not in shared:
            kinds = property | cached_property | classmethod
            found = {k: v for k, v in vars(base).items() if inspect.isfunction(v) or isinstance(v, kinds)} | found
    return [(name, value) for name, value in found.items() if name[0] != "_" and value.__doc__]


def _signature(function: object) -> str:
    """Without annotations, since the parameters' own entries say more."""
    given = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in given if one.name != "self"]))


def _markdown(docstring: str | None) -> str:
    """From NumPy's style."""
    opening, *rest = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring or "").replace("``", "`"))
    parts = [opening.strip()]
    for heading, body in zip(rest[::2], rest[1::2], strict=True):
        body = body.strip("\n")
        if heading in _FIELDS:
            fields = re.findall(r"(?m)^(\S.*)((?:\n(?:[ ].*|$))*)", body)
            body = "\n".join(_field(first, text) for first, text in fields)
        elif heading == "Examples":
            body = f"```pycon\n{textwrap.dedent(body)}\n```"
        parts += [f"**{heading}**", body]
    return "\n\n".join(parts)


def _field(first: str, text: str) -> str:
    name, colon, kind = first.partition(" : ")
    head = f"`{name}` ({kind})" if colon else first if text.strip() == "" and " " in first else f"`{first}`"
    return f"- {head}: {' '.join(text.split())}".removesuffix(": ")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, page in pages().items():
        (FOLDER / file).write_text(page, encoding="utf-8", newline="\n")
