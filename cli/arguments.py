"""Reads arguments without typer, which is slow to import. `lint` on files runs on every save, so it is read here."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .output import Format

_REPEATED = ("--select", "--extend-select", "--ignore")
_SINGLE = ("--severity", "--triton", "--format")
_FORMATS = {"text", "sarif", *Format} - {Format.parquet}  # Parquet needs --output


class LintArguments(NamedTuple):
    """A `lint` command that checks files and writes to stdout."""

    paths: list[Path]
    settings: dict[str, Any]  # the arguments of `LintSettings`
    format: str
    exit_zero: bool


def listed(values: Iterable[str] | None) -> tuple[str, ...]:
    """Return the names that a repeated option gives, where each value may hold several between commas."""
    return tuple(part.strip() for value in values or () for part in value.split(","))


def lint_arguments(arguments: Iterable[str]) -> LintArguments | None:
    """Read the `arguments` after `lint`. Return None for what is left to typer: any other option, or a mistake."""
    paths, exit_zero = [], False
    given: dict[str, list[str]] = {name: [] for name in (*_REPEATED, *_SINGLE)}
    for word in (words := iter(arguments)):
        name, equals, attached = ("--format" if word == "-f" else word).partition("=")
        if word == "-" or not word.startswith("-"):
            paths.append(Path(word))
        elif word == "--exit-zero":
            exit_zero = True
        elif name in given and (value := attached if equals else next(words, "")):
            given[name].append(value)
        else:
            return None
    select, extend_select, ignore = (listed(given[name]) for name in _REPEATED)
    severity, triton, kind = (given[name][-1] if given[name] else None for name in _SINGLE)
    settings = {"select": select, "extend_select": extend_select, "ignore": ignore}
    if not paths or kind not in (None, *_FORMATS):
        return None
    return LintArguments(paths, {**settings, "severity": severity, "triton": triton}, kind or "text", exit_zero)
