"""Generates the reference pages: `python -m kernelindex.cli.pages docs`."""

import inspect
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import typer

from .. import queries
from ..indexer.lint.manual import rules_page
from ..queries.library import CHARTS
from ..store import schema, writing
from .commands import app
from .filters import FILTERS

_COMMANDS = """\
# Commands

Generated from the commands' help by `make docs`.

- `--format json` prints a list of objects. Parquet needs `--output`, which [never replaces an input or an
  index](index-file.md#what-an-output-may-replace).
- Data goes to stdout, as UTF-8 unless that is a terminal. Progress, totals and errors go to stderr.
- On a terminal, control characters are shown as escapes, such as `\\x1b`, and Parquet is refused.
- The exit status is 0 when done, 1 when a check that you asked for found something, and 2 when it could not run.
- In CSV, text that starts with `=`, `+`, `-`, `@`, a tab or a carriage return gets a leading `'`, so that a spreadsheet
  does not run it as a formula. Lists are written as JSON. For the exact text, use JSON or Parquet.
- `kernelindex --install-completion` sets up tab completion for your shell. `--show-completion` prints the script.

## Common options

{common}

## Filters

[Export](export.md#filters) says exactly which rows each keeps. Only `export` leaves out rows that were not read whole.

{filters}
"""
_COMMON = ("db", "wait", "format", "output")
_PYTHON_TYPE = re.compile(r" <(?:str|path|list\[\w+\])>")

_QUERIES = """\
# Named queries

Generated from the files in `queries/` by `make docs`. The [schema](schema.md) describes the tables.

```sh
kernelindex query                                  # list them; --all adds the charts' queries
kernelindex query fuses_with --param op=softmax    # run one
kernelindex query fused_pairs --sql > mine.sql     # start your own from one
kernelindex query mine.sql --output pairs.csv
```

From [Python](python.md):

```python
from kernelindex.api import Index

Index("kernelindex.duckdb").query("fuses_with", op="softmax").dicts()
```

A file without parameters also runs in DuckDB's shell:

```sh
duckdb -readonly kernelindex.duckdb < queries/modules/common_ops.sql
```
"""
_CHARTS = "\nThese feed the dashboard's charts. Only `kernelindex query --all` lists them.\n"


def commands(program: typer.Typer = app) -> dict[str, Any]:
    """Return each command and group by its full name, such as `runs diff`."""
    return dict(_below(typer.main.get_command(program), ""))


def _below(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, command in getattr(group, "commands", {}).items():
        if not command.hidden:
            yield prefix + name, command
            yield from _below(command, f"{prefix}{name} ")


def _command(name: str, command: Any) -> str:
    context = command.context_class(command, info_name=name)
    text, *examples = inspect.cleandoc(command.help or "").split("Example: ")
    usage = " ".join(["kernelindex", name, *command.collect_usage_pieces(context)])
    parts = [f"## {name}", f"`{re.sub(r'[{}]', '', usage)}`", text.strip()]
    if examples:
        parts.append("\n".join(["```sh", *map(str.strip, examples), "```"]))
    options = _options(command)
    common = [key for key in _COMMON if options.get(key) == _shared()[key]]
    filters = list(FILTERS) if FILTERS.keys() <= options.keys() else []
    if own := [row for key, row in options.items() if key not in (*common, *filters)]:
        parts.append(_table(own))
    if also := [f"`--{key}`" for key in common] + ["the [filters](#filters)"] * bool(filters):
        parts.append(f"It also takes {', '.join(also)}.")
    return "\n\n".join(parts) + "\n"


def _options(command: Any) -> dict[str, tuple[str, str]]:
    """Return the spelling and help of each of a command's parameters, by name. Python's types are left out."""
    context = command.context_class(command)
    records = {parameter.name: parameter.get_help_record(context) for parameter in command.params}
    return {
        name: (f"`{_PYTHON_TYPE.sub('', record[0])}`", " ".join(record[1].split()))
        for name, record in records.items()
        if record
    }


@cache
def _shared() -> dict[str, tuple[str, str]]:
    """Return the options of a command that has all the common ones and the filters."""
    return _options(commands()["export"])


def _table(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(["| Argument | Meaning |", "|---|---|", *map(_row, rows)])


def _row(cells: tuple[str, str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def commands_page(program: typer.Typer = app) -> str:
    """Return the page that lists each command of `program`, with its help and options."""
    common, filters = (_table(_shared()[name] for name in names) for names in (_COMMON, FILTERS))
    return "\n".join(
        [
            _COMMANDS.format(common=common, filters=filters),
            *(_command(name, command) for name, command in commands(program).items()),
        ]
    )


def _query(query: queries.Query) -> str:
    parameters = "".join(
        f"\n- `{p.name}`: {p.meaning} ({f'default {p.default}' if p.default else 'required'})" for p in query.parameters
    )
    return f"### {query.name}\n\n**{query.title}.** {query.description}\n{parameters}".rstrip() + "\n"


def queries_page() -> str:
    """Return the page of named queries, with a section for each topic. The dashboard's own queries come last."""
    named = queries.named().values()
    topics = sorted({query.topic for query in named}, key=lambda topic: (topic == CHARTS, topic))
    parts = [_QUERIES, "Topics: " + ", ".join(f"[{topic}](#{topic})" for topic in topics) + ".\n"]
    for topic in topics:
        parts.append(f"## {topic.capitalize()}\n" + (_CHARTS if topic == CHARTS else ""))
        parts += [_query(query) for query in named if query.topic == topic]
    return "\n".join(parts)


def schema_page() -> str:
    """Return the page that lists the tables and views of a new index."""
    with tempfile.TemporaryDirectory() as folder, writing(Path(folder) / "empty.duckdb", create=True) as con:
        return schema.page(con)


PAGES: dict[str, Callable[[], str]] = {
    "schema.md": schema_page,
    "commands.md": commands_page,
    "queries.md": queries_page,
    "rules.md": rules_page,
}


def write(docs: Path) -> None:
    """Write the generated pages into `reference/` under the manual's folder, `docs`."""
    folder = docs / "reference"
    folder.mkdir(parents=True, exist_ok=True)
    for name, page in PAGES.items():
        (folder / name).write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    typer.run(write)
