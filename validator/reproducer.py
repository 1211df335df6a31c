"""Writes one entry as a script that reaches the validator's verdict, and needs only torch, Triton and NumPy.

The script carries the source of the validator's judging modules, so there is no second comparison to keep in step.
"""

import json
import re
from dataclasses import asdict
from functools import cache
from pathlib import Path

from ..indexer.syntax.fences import final_code
from .records import Settings
from .rewrites import port

SHARED_JUDGE = "kernelindex_judge.py"  # the file that holds the judge for all scripts of an export

_ROOT = Path(__file__).parents[1]
# All that `standalone` imports. Extracting and porting code, which take libcst, are done when the script is written.
_CARRIED = (
    *("runtime/__init__.py", "runtime/errors.py", "runtime/files.py", "indexer/__init__.py"),
    *("indexer/syntax/__init__.py", "indexer/syntax/lines.py"),
    *(f"validator/{folder}/**/*.py" for folder in ("backends", "checking", "checks", "solution", "timing")),
    "validator/job/isolation/*.py",
    *(f"validator/{name}.py" for name in ("__init__", "global_state", "judge", "patches", "records", "rewrap")),
    *(f"validator/job/{name}.py" for name in ("__init__", "admission", "children", "client", "device", "messages")),
    *(f"validator/job/{name}.py" for name in ("pool", "report", "server", "settings", "supervision", "worker")),
    *("validator/job/spares.py", "validator/job/variations.py"),
    *("validator/launch_grids.py", "validator/standalone.py"),
)
_NEED_LIBCST = ("validator/checking/dump.py", "validator/checking/preparation.py")
_PLACEHOLDER = re.compile(r'^([A-Z_]+) = "<filled in>"$', re.MULTILINE)
# Backslashes, a quote that could help to end the literal, and whatever is not printable ASCII or a line feed.
_SPECIAL = re.compile(r"\\|'(?='|\Z)|[^ -~\n]")


def reproducer(
    entry_point: str,
    python_code: str,
    triton_code: str,
    repaired_code: str | None = None,
    *,
    label: str = "",
    settings: str | None = None,
    shared_judge: bool = False,
) -> str:
    """Return the text of a script that compares an entry's two sides.

    Args:
        entry_point: The name of the PyTorch class.
        python_code: The PyTorch side, as published.
        triton_code: The Triton side, as published. It may be a model's whole answer.
        repaired_code: If given, it is tested in place of `triton_code`.
        label: The name that the script prints. The default is `entry_point`.
        settings: The settings of the run that judged the entry, as the JSON of `runs.settings`.
        shared_judge: Leave the judge out. The script then reads the file `SHARED_JUDGE`, from `judge_file`.
    """
    kind = "repaired" if repaired_code else "as published"
    python_code, triton_code = final_code(python_code), final_code(triton_code)
    python, triton = port(python_code).code, port(repaired_code or triton_code).code
    indexed = [(python_code, python), (triton_code, triton)]
    values = {
        "TITLE": ascii(f"{ascii(label or entry_point)[1:-1]}, {kind}"),
        "ENTRY_POINT": ascii(entry_point),
        "PYTHON_CODE": _literal(python),
        "TRITON_CODE": _literal(triton),
        "SETTINGS": _dictionary({name: ascii(value) for name, value in _settings(settings).items()}),
        "INDEXED": f"({', '.join('None' if before == after else _literal(before) for before, after in indexed)})",
        "JUDGE": ascii(SHARED_JUDGE) if shared_judge else _judge(),
    }
    template = (_ROOT / "validator/reproducer_template.py").read_text(encoding="utf-8")
    return _PLACEHOLDER.sub(lambda match: f"{match[1]} = {values[match[1]]}", template)


def judge_file() -> str:
    """Return the text of the file `SHARED_JUDGE`."""
    return f'"""The source of the judge, by path. The scripts of this export read it."""\n\nJUDGE = {_judge()}\n'


@cache
def _judge() -> str:
    names = sorted({path.relative_to(_ROOT).as_posix() for pattern in _CARRIED for path in _ROOT.glob(pattern)})
    texts = {name: (_ROOT / name).read_text(encoding="utf-8") for name in names if name not in _NEED_LIBCST}
    return _dictionary({name: _literal(text) for name, text in ({"__init__.py": ""} | texts).items()})


def _settings(stored: str | None) -> dict[str, object]:
    """The settings that decide a verdict. The back end is whichever the script's machine has, and nothing is timed."""
    given = json.loads(stored or "{}") | {"backend": "auto"}
    defaults = asdict(Settings())
    return {
        name: given.get(name, defaults[name])
        for name in defaults
        if name not in ("time", "time_compile", "other_shapes")
    }


def _dictionary(literals: dict[str, str]) -> str:
    return "{\n" + "".join(f"    {name!a}: {literal},\n" for name, literal in literals.items()) + "}"


def _literal(text: str) -> str:
    """A string literal that keeps the text's lines, so that it can be read and edited."""
    escaped = _SPECIAL.sub(lambda match: "\\'" if match[0] == "'" else ascii(match[0])[1:-1], text)
    return f"'''\\\n{escaped}'''"
