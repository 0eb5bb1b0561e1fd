"""Commands whose shared options come in groups, and whose help lists the rarer options by name only."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

_IN_FULL = "fastsurrogate.help_in_full"


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: a parameter that is a dataclass gives way to its fields, which are options."""
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
    flat: list[inspect.Parameter] = []
    for name, parameter in own.items():
        flat += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
    flat.append(inspect.Parameter("help_all", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_HelpAll))

    @wraps(command)
    def regrouped(help_all: bool, **given: Any) -> None:
        made = {name: group(*(given.pop(one.name) for one in fields(group))) for name, group in groups.items()}
        command(**made, **given)

    regrouped.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flat])  # type: ignore[attr-defined]
    regrouped.__annotations__ = {one.name: one.annotation for one in flat}
    return regrouped


def options_given(*groups: Any) -> list[str]:
    """The options of these groups that were typed."""
    changed = [one.name for group in groups for one in fields(group) if getattr(group, one.name) != one.default]
    return [f"--{name.replace('_', '-')}" for name in changed]


def _show_in_full(context: typer.Context, wanted: bool) -> None:
    if wanted:
        context.meta[_IN_FULL] = True
        print(context.get_help())
        raise typer.Exit


_HelpAll = Annotated[
    bool, typer.Option("--help-all", callback=_show_in_full, is_eager=True, help="Explain every option.")
]


class Command(TyperCommand):
    """An option with a `rich_help_panel` is listed under that heading, after the common ones."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments, common, rarer = [], [], defaultdict(list)
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) is None:
                continue
            if parameter.param_type_name == "argument":
                arguments.append(record)
            elif heading := getattr(parameter, "rich_help_panel", None):
                rarer[heading].append(((parameter.secondary_opts or parameter.opts)[0], record))
            else:
                common.append(record)
        sections = {"Arguments": arguments, "Options": common}
        if ctx.meta.get(_IN_FULL):
            sections |= {heading: [record for _, record in options] for heading, options in rarer.items()}
        else:
            # A no-break hyphen keeps the wrapping from cutting a name in two.
            sections["Rarer options"] = [
                (heading, " ".join(name for name, _ in options).replace("-", "\u2011"))
                for heading, options in rarer.items()
            ]
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)

    def get_help(self, ctx: Any) -> str:
        return super().get_help(ctx).replace("\u2011", "-")
