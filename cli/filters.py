"""The options that select entries, for every command that takes them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import Names, listed

if TYPE_CHECKING:
    from ..api.options import FilterOptions


def _options(
    *,
    source: Annotated[Names, typer.Option(metavar="NAME", help="Keep this source. Repeat for more.")] = None,
    license: Annotated[
        Names, typer.Option(metavar="NAME", help="Allow permissive, copyleft, unknown or an SPDX id. Repeat for more.")
    ] = None,
    verdict: Annotated[Names, typer.Option(metavar="STATUS", help="Keep this verdict. Repeat for more.")] = None,
    verified: Annotated[bool, typer.Option("--verified", help="Keep rows that pass or were repaired.")] = False,
    vetted: Annotated[
        bool, typer.Option("--vetted", help="Keep modules without Triton that are fit as tasks.")
    ] = False,
    check: Annotated[
        Names, typer.Option(metavar="NAME", help="Require that this check passed, such as other_shapes. Repeatable.")
    ] = None,
    op: Annotated[Names, typer.Option(metavar="NAME", help="Require this op. Repeatable.")] = None,
    pattern: Annotated[Names, typer.Option(metavar="NAME", help="Require this pattern tag. Repeatable.")] = None,
    pure_triton: Annotated[bool, typer.Option("--pure-triton", help="Keep rows that leave torch no work.")] = False,
    min_speedup: Annotated[
        float | None,
        typer.Option(min=0, metavar="X", help="Keep rows that were timed at X times eager's speed or more."),
    ] = None,
    without_findings: Annotated[
        Names,
        typer.Option(
            metavar="NAME", help="Keep linted rows that are free of this rule, or of this severity and above."
        ),
    ] = None,
    decontaminate: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="Drop benchmark matches of this kind or a stronger: copy, near, same_ops."),
    ] = None,
    min_chars: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Keep rows with at least N characters of code.")
    ] = None,
    max_chars: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Keep rows with at most N characters of code.")
    ] = None,
    where: Annotated[
        str | None, typer.Option(metavar="SQL", help="A condition on the columns of entries and verdicts.")
    ] = None,
    distinct: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="Keep one row of each exact, renamed or near group.")
    ] = None,
    run: Annotated[
        str | None,
        typer.Option("--run", metavar="RUN", help="Take verdicts and repairs from this run, not the best evidence."),
    ] = None,
) -> None:
    """Only its signature is used."""


FILTERS = inspect.signature(_options).parameters
_FIELDS = {"source": "sources", "license": "licenses", "verdict": "verdicts", "op": "ops", "pattern": "patterns"}
_FIELDS["check"] = "checks"  # any other option has the name of its field in `Filters`


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the filter options in place of its parameter `filters`, which gets those that the user set."""

    @wraps(command)
    def run(**given: Any) -> None:
        filters = {}
        for name, option in FILTERS.items():
            if (value := given.pop(name)) is not option.default and value != []:
                is_list = isinstance(value, list) and name != "source"  # a source's name may hold a comma
                filters[_FIELDS.get(name, name)] = listed(value) if is_list else value
        command(**given, filters=filters)

    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, own in inspect.signature(command).parameters.items()
        for each in (FILTERS.values() if name == "filters" else [own])
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def first_option(filters: "FilterOptions") -> str:
    """Return the first of `filters` as the user spelled it, such as `--pure-triton`."""
    return next(f"--{name.replace('_', '-')}" for name in FILTERS if _FIELDS.get(name, name) in filters)
