"""Checks `--output` before any command starts its work, so that it never replaces what the command reads."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..runtime.errors import DEFAULT_WAIT, KernelIndexError
from .arguments import DEFAULT_DB
from .output import chosen

# The parameters, of any command, whose values are files, folders or globs that it reads.
_INPUTS = (
    "sources", "against", "checklist", "manifest", "files", "clone", "paths", "what", "subject", "template", "tokenizer"
)  # fmt: skip
_IN_SQL = re.compile(r"""['"]([^'"\n]+\.\w+)['"]""")  # as in FROM 'rows.parquet'
_OF_AN_EXPORT = re.compile(r"manifest\.json|README\.md|NOTICE|LICENSE.*|.*\.(parquet|jsonl|ndjson)|.*/.*")


def check_output(parameters: Mapping[str, Any]) -> None:
    """Raise a KernelIndexError if a command with these `parameters` may not write its `output`, or lacks one."""
    if not parameters.get("output"):
        if parameters.get("format") == "parquet":
            raise KernelIndexError("--format parquet needs --output FILE")
        return
    from ..store.outputs import check_file

    output, export = Path(parameters["output"]), Path(parameters.get("folder") or ".").resolve()
    if parameters.get("folder") and output.resolve().is_relative_to(export):
        inside = output.resolve().relative_to(export).as_posix()
        if inside == "." or _OF_AN_EXPORT.fullmatch(inside):
            raise KernelIndexError(f"writing {output} could overwrite a file of this export: choose another name")
    elif not output.parent.is_dir():
        raise KernelIndexError(f"cannot write {output}: there is no folder {output.parent}")
    db, wait = Path(parameters.get("db", DEFAULT_DB)), parameters.get("wait", DEFAULT_WAIT)
    check_file(output, db, _inputs(parameters, output), wait)
    if "format" in parameters:
        chosen(parameters["format"], output)


def _inputs(parameters: Mapping[str, Any], output: Path) -> Iterator[Path]:
    """Yield each file that the command reads and that is the same file as `output`."""
    from ..store.outputs import files_under, same_file

    for name in _INPUTS:
        given = parameters.get(name) or ()
        for value in map(str, given if isinstance(given, list | tuple) else [given]):
            for place in _places(name, value):
                for file in files_under(place):
                    if same_file(file, output) and (name == "what" or str(file) == place or _is_read(file)):
                        yield file


def _places(name: str, value: str) -> set[str]:
    """Return the paths that a value may stand for, as in `NAME=PATH` and `PATH@REF`."""
    if name == "what":
        from ..queries import find

        found = [*_IN_SQL.findall(find(value).sql), *([value] if value.lower().endswith(".sql") else [])]
    else:
        found = ["/dev/stdin"] if value == "-" else [value, value.partition("=")[2], value.rpartition("@")[0]]
    return {os.path.normpath(os.path.expanduser(place)) for place in found if place}  # noqa: PTH111


def _is_read(file: Path) -> bool:
    """Whether a file found in a folder is code or a corpus. An earlier report of ours is neither."""
    from ..indexer.readers import resolve
    from ..indexer.readers.formats import READERS, extension
    from ..indexer.readers.source import NotACorpusError
    from ..indexer.records import PassedOver

    if file.suffix == ".py" or file.name == "README.md":
        return True
    try:
        return any(not isinstance(item, PassedOver) for source in resolve(str(file)) for item in source.read())
    except NotACorpusError:
        return False
    except KernelIndexError:  # a damaged table is still the user's data
        return extension(file) in READERS and file.stat().st_size > 0
