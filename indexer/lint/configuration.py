"""Reads `[tool.kernelindex.lint]` from the `pyproject.toml` that is nearest to a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...runtime.errors import KernelIndexError, first_line
from .settings import ALL, LintSettings, rule_names

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_KEYS = ("select", "extend-select", "ignore", "severity", "triton", "exclude", "per-file-ignores")


class Configuration(NamedTuple):
    """One project's table. Its patterns are written as in `.gitignore`, from `folder`."""

    folder: Path
    settings: LintSettings = LintSettings()
    exclude: "GitIgnoreSpec | None" = None
    per_file_ignores: tuple[tuple["GitIgnoreSpec", set[str]], ...] = ()

    def excludes(self, path: Path) -> bool:
        """Return whether the file at the absolute `path` is left out."""
        return self.exclude is not None and self.exclude.match_file(path.relative_to(self.folder))

    def ignored_in(self, path: Path) -> set[str]:
        """Return the rules that `per-file-ignores` turns off for the file at the absolute `path`."""
        relative = path.relative_to(self.folder)
        return {name for files, names in self.per_file_ignores if files.match_file(relative) for name in names}


def configuration(folder: Path, known: dict[Path, Configuration]) -> Configuration:
    """Return the configuration for the files in the absolute `folder`. `known` keeps the answers for later calls."""
    if folder not in known:
        own = _read(folder / "pyproject.toml")
        known[folder] = own or (
            Configuration(folder) if folder == folder.parent else configuration(folder.parent, known)
        )
    return known[folder]


def file_patterns(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Compile the `lines` of a `.gitignore`."""
    from pathspec import GitIgnoreSpec  # checking a single file seldom needs it

    return GitIgnoreSpec.from_lines(lines)


def _read(path: Path) -> Configuration | None:
    if not path.is_file() or b"kernelindex" not in (content := path.read_bytes()):
        return None
    import tomllib

    try:
        table: Any = tomllib.loads(content.decode())
        for key in ("tool", "kernelindex", "lint"):
            if (table := _table(table, f"the parent of {key}").get(key)) is None:
                return None
        return _configuration(path.parent, _table(table, "tool.kernelindex.lint"))
    except (ValueError, KernelIndexError) as error:
        raise KernelIndexError(f"{path}: {first_line(error)}") from error


def _configuration(folder: Path, table: dict[str, Any]) -> Configuration:
    for key in sorted(table.keys() - set(_KEYS)):
        raise KernelIndexError(f"[tool.kernelindex.lint] has no key {key!r}: expected {', '.join(_KEYS)}")
    for key in ("severity", "triton"):
        if not isinstance(table.get(key, ""), str):
            raise KernelIndexError(f"{key} must be a string, in quotes")
    select, more, ignore = (_texts(table, key) for key in _KEYS[:3])
    if table.get("select") == []:  # to `LintSettings`, that would mean the default rules
        ignore += tuple(sorted(rule_names([ALL]) - rule_names(more)))
    by_file = _table(table.get("per-file-ignores", {}), "per-file-ignores")
    return Configuration(
        folder,
        LintSettings(select, more, ignore, table.get("severity"), table.get("triton")),
        file_patterns(_texts(table, "exclude")),
        tuple((file_patterns([files]), rule_names(_texts(by_file, files))) for files in by_file),
    )


def _table(value: object, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise KernelIndexError(f"{name} must be a table")
    return value


def _texts(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise KernelIndexError(f"{key} must be a list of strings")
    return tuple(value)
