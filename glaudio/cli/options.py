"""Flags, derived from the settings. Values pass through as text, and the settings validate them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from glaudio.documents import load_yaml
from glaudio.settings import Section, flag

Decorator = Callable[[Any], Any]
METAVARS = {int: "N", float: "X", Path: "PATH"}
ONLY_IN_RECIPES = ("members",)


def output(description: str, required: bool = True) -> Decorator:
    return click.option("-o", "--output", required=required, metavar="PATH", help=description)


recipe = click.option("--recipe", metavar="FILE", help="A YAML file of settings. Flags override it.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
like = click.option("--like", metavar="RUN", help="A run or signal file whose choices are repeated.")


def flags(*sections: type[Section], without: tuple[str, ...] = ()) -> Decorator:
    """An option for every setting. One that is not given arrives as ``None``, so that a recipe can supply it."""

    def decorate(command: Any) -> Any:
        fields = {name: field for section in sections for name, field in section.model_fields.items()}
        for name, field in reversed(fields.items()):
            if name not in (*without, *ONLY_IN_RECIPES):
                command = _option(name, field)(command)
        return command

    return decorate


def _option(name: str, field: FieldInfo) -> Decorator:
    kinds, text = list(_kinds(field.annotation)), field.description
    if bool in kinds:
        return click.option(f"{flag(name)}/--no-{flag(name)[2:]}", default=None, help=text)
    if tuple in kinds:
        return click.option(
            flag(name),
            multiple=True,
            metavar="COLUMN",
            help=text,
            callback=lambda _, __, given: given or None,
        )
    if dict in kinds:
        return click.option(flag(name), multiple=True, metavar="NAME=VALUE", help=text, callback=_assignments)
    words = [
        kind if isinstance(kind, str) else METAVARS[kind] for kind in kinds if isinstance(kind, str) or kind in METAVARS
    ]
    if field.default is not None:
        text = f"{text} Default: {field.default}."
    return click.option(flag(name), metavar="|".join(words) or "TEXT", help=text)


def _kinds(annotation: Any) -> Iterator[Any]:
    """The plain types and literal values in an annotation."""
    origin = get_origin(annotation)
    if origin is None or origin in (tuple, dict):
        yield origin or annotation
    elif origin is Literal:
        yield from get_args(annotation)
    else:
        for argument in get_args(annotation):
            if isinstance(argument, type) or get_origin(argument):
                yield from _kinds(argument)


def _assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any] | None:
    try:
        return {name: load_yaml(value, name) for name, value in (text.split("=", 1) for text in given)} or None
    except ValueError:
        raise click.BadParameter("Write it as NAME=VALUE, such as heads=2.") from None
