"""Reads arguments without typer, which is slow to import. `lint` on files runs on every save, so it is read here."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .output import Format, chosen

DEFAULT_DB, DB_VARIABLE = Path("kernelindex.duckdb"), "KERNELINDEX_DB"
_REPEATED = ("--select", "--extend-select", "--ignore")
_SINGLE = ("--severity", "--triton", "--format", "--output")
_SHORT = {"-f": "--format", "-o": "--output"}
_FORMATS = {"text", "sarif", *Format}


class LintArguments(NamedTuple):
    """A `lint` command that checks files."""

    paths: list[Path]
    settings: dict[str, Any]  # the arguments of `LintSettings`
    format: str
    output: Path | None
    exit_zero: bool


def listed(values: Iterable[str] | None) -> tuple[str, ...]:
    """Return the names that a repeated option gives, where each value may hold several between commas."""
    return tuple(part.strip() for value in values or () for part in value.split(","))


def lint_arguments(arguments: Iterable[str]) -> LintArguments | None:
    """Read the `arguments` after `lint`. Return None for what is left to typer: any other option, or a mistake."""
    paths, exit_zero = [], False
    given: dict[str, list[str]] = {name: [] for name in (*_REPEATED, *_SINGLE)}
    for word in (words := iter(arguments)):
        name, equals, attached = _SHORT.get(word, word).partition("=")
        if word == "-" or not word.startswith("-"):
            paths.append(Path(word))
        elif word == "--exit-zero":
            exit_zero = True
        elif name in given and (value := attached if equals else next(words, "")):
            given[name].append(value)
        else:
            return None
    select, extend_select, ignore = (listed(given[name]) for name in _REPEATED)
    severity, triton, kind, file = (given[name][-1] if given[name] else None for name in _SINGLE)
    settings: dict[str, Any] = {"select": select, "extend_select": extend_select, "ignore": ignore}
    if not paths or kind not in (None, *_FORMATS) or (kind == Format.parquet and not file):
        return None
    output = Path(file) if file else None
    settings |= {"severity": severity, "triton": triton}
    return LintArguments(paths, settings, lint_format(kind, output), output, exit_zero)


def lint_format(kind: str | None, output: Path | None) -> str:
    """Return the format of findings: `kind` if it is given, else that of the extension of `output`, else `text`."""
    if kind:
        return kind
    if output and ".sarif" in output.suffixes:
        return "sarif"
    return "text" if (rows := chosen(None, output)) is Format.table else rows
