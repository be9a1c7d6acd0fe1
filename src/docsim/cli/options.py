"""Flags made from the settings classes, so that each default and help text is written once."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from docsim.cli.plain_values import converting_plainly
from docsim.errors import DocsimError, UsageError
from docsim.settings import (
    CommonSettings,
    InputSettings,
    LargeSettings,
    MemorySettings,
    RunSettings,
    Settings,
    TextSettings,
    flag,
    with_flags,
)

InputNames = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders or globs; - is standard input.")
]
_AGAINST = "Compare with these documents only. May be given more than once."
Against = Annotated[list[str] | None, typer.Option(metavar="INPUT", help=_AGAINST)]
_TABLES = ".csv, .tsv, .jsonl, .parquet or .avro file. Default: a table on a terminal, CSV in a pipe."
Output = Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=f"A {_TABLES}")]
RecordOutput = Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=f"A .ris, .bib, {_TABLES}")]
IndexFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of an index.")]
Html = Annotated[
    str | None, typer.Option("--html", metavar="FILE", help="Also write a report: one .html file to send or print.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]

_COMMON: list[type[Settings]] = [InputSettings, TextSettings, RunSettings]
_SETS = {CommonSettings: _COMMON, LargeSettings: [*_COMMON, MemorySettings]}


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return list(map(converting_plainly, super().get_params(ctx)))


class Command(TyperCommand):
    """Refuses a flag that takes one value and is given several, of which the parser would keep only the last."""

    def get_params(self, ctx: Any) -> list[Any]:
        return list(map(converting_plainly, super().get_params(ctx)))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = {one.name: one for one in self.params if isinstance(one, TyperOption) and not one.multiple}
        for option in single.values():
            option.multiple = True
        try:
            given = self.make_parser(ctx).parse_args(list(args))[0]
        finally:
            for option in single.values():
                option.multiple = False
        for name, option in single.items():
            if len(values := list(dict.fromkeys(given.get(name) or ()))) > 1:
                flags, shown = "/".join(option.opts + option.secondary_opts), " and ".join(map(repr, values[:2]))
                raise UsageError(f"{flags} takes one value, but is given {shown}. Leave one out.")
        return super().parse_args(ctx, args)


def file_option(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Show each parameter of `command` that is a settings class, or CommonSettings, as that class's flags."""
    parameters = inspect.signature(command).parameters.values()

    def run(context: typer.Context, **values: Any) -> None:
        sources = {name: context.get_parameter_source(name) for name in values}
        given = {name: values[name] for name, source in sources.items() if source and source.name != "DEFAULT"}

        def build(kind: Any) -> Any:
            return CommonSettings.among(given, kind is LargeSettings) if kind in _SETS else kind.among(given)

        try:
            arguments = {p.name: build(p.annotation) if _groups(p.annotation) else values[p.name] for p in parameters}
            # The real program's last preparations, which --help does not wait for.
            with context.obj(context.command_path.partition(" ")[2], given) if context.obj else nullcontext():
                command(**arguments)
        except DocsimError as error:
            error.args = (with_flags(str(error)),)
            raise

    shown = [inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    shown += [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if not _groups(p.annotation)]
    shown += [flag for p in parameters for group in _groups(p.annotation) for flag in _flags(group)]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run


def _groups(kind: Any) -> list[type[Settings]]:
    if isinstance(kind, type) and issubclass(kind, Settings):
        return [kind]
    return next((groups for known, groups in _SETS.items() if kind is known), [])


def _flags(group: type[Settings]) -> Iterator[inspect.Parameter]:
    for field in fields(group):
        kind, name = field.metadata["kind"], flag(field.name)
        if kind is bool and field.default is not False:
            name += "/--no-" + name[2:]
        option = typer.Option(
            name,
            help=field.metadata["help"],
            metavar=field.metadata["metavar"] or None,
            show_default=kind is not bool and field.default is not None,
        )
        annotation: Any = Annotated[kind | None, option]
        yield inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
        )
