"""The types of the API's keyword arguments, and the conversion of single names and paths to tuples."""

import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, cast, get_type_hints

from ..analysis.filters import Filters
from ..validator.records import Settings

StrPath = str | os.PathLike[str]
Names = str | Iterable[str]  # one name, or several
_KINDS: dict[type, tuple[Any, str]] = {
    int: (int, "a whole number"),
    float: (numbers.Real, "a number"),
    bool: (int | None, "True or False"),
    str: (str, "a text"),
}


class FilterOptions(TypedDict, total=False):
    """The fields of `Filters`, as keywords of the methods that take filters."""

    sources: Names
    licenses: Names
    verdicts: Names
    verified: bool
    ops: Names
    patterns: Names
    pure_triton: bool
    distinct: str | None
    decontaminate: str | None
    min_chars: int | None
    max_chars: int | None
    where: str | None
    keep_broken: bool
    run: str | None
    min_speedup: float | None
    vetted: bool
    checks: Names
    modules_only: bool
    without_findings: Names
    distinct_modules_only: bool


class SettingsOptions(TypedDict, total=False):
    """The validator's settings, as `Index.validate` takes them. Each is the flag of `validate` with that name."""

    trials: int
    seed: int
    timeout: float
    tf32: bool
    arch: str
    time: bool
    function: str
    speed_patches: bool
    mode: str
    preset: str
    time_compile: bool
    other_shapes: bool


class DerivationOptions(FilterOptions, total=False):
    """What `Index.resize` and `Index.recompile` both take. Each is the commands' flag with that name."""

    sample: int | None
    limit: int | None
    again: bool
    replace: bool
    timeout: float
    workers: int | None
    ray: str | None
    memory_limit: float | None


def as_path(path: StrPath) -> Path:
    """Return `path` with a leading `~` expanded."""
    return Path(path).expanduser()


def as_texts(given: StrPath | Iterable[StrPath]) -> tuple[str, ...]:
    """Return one name or path, or several, as a tuple of texts."""
    return tuple(os.fspath(item) for item in ([given] if isinstance(given, str | os.PathLike) else given))


def with_options(filters: Filters, options: FilterOptions) -> Filters:
    """Return `filters` with the fields that `options` gives."""
    return replace(filters, **cast(Any, options))


def as_settings(backend: str, options: SettingsOptions) -> Settings:
    """Return the validator's settings. Raises `TypeError` for an unknown keyword, or a value of another type."""
    kinds = get_type_hints(SettingsOptions)
    for name, value in cast(Mapping[str, object], options).items():
        if name not in kinds:
            raise TypeError(f"there is no setting {name!r}: choose from {', '.join(kinds)}")
        check_type(name, value, kinds[name])
    return Settings(backend, **options)


def check_type(name: str, value: object, kind: type) -> None:
    """Raise a `TypeError` unless `value`, the argument `name`, can stand for a `kind`."""
    accepted, words = _KINDS[kind]
    if not isinstance(value, accepted):
        raise TypeError(f"{name} must be {words}, not {value!r}")
