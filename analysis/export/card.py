"""Writes an export's dataset card, `README.md`."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import yaml

from . import source_terms
from .layouts import SCHEMA, table_file
from .records import Plan, Source, Written
from .selection import Selection

NO_TORCH = "not installed"  # in place of torch's version
_CHANGES = {
    "final_code": "The final code is taken out of a model's answer, without its reasoning, prose and examples.",
    "grid": "The import of `grid`, which torch has dropped, is replaced by a definition.",
    "split_scan_grid": "The import of `split_scan_grid`, which torch has dropped, is replaced by a definition.",
    "cooperative_reduction_grid": "The import of `cooperative_reduction_grid` is replaced by a definition.",
    "helper_calls": "Calls of `triton_helpers` whose parameters have changed are given the arguments of {helpers}.",
    "newer_guards": "Checks on tensors that only a newer torch has are replaced by definitions.",
    "paritybench_helpers": "Imports from `_paritybench_helpers` are replaced by definitions.",
    "unused_import": "Imports that fail and are never used are removed.",
    "repaired": "The wrapper's `forward` is rewritten to feed and read the kernels rightly, and verified again.",
    "cleaned": "The Triton code loses its dead code, and calls public functions in place of Inductor's helpers.",
    "chat": "The module is put into a prompt, and the Triton code into the answer.",
    "tasks": "The module is put into a prompt. Any Triton code is left out.",
    "files": "Both sides are put into one script that compares them, with the code in `kernelindex_judge.py`.",
    "adapted": "The module is given as `Model`, adapted to KernelBench's evaluator. The Triton code is left out.",
    "kernelbench": "The module is given as `Model`, with a flat `get_init_inputs()`. The Triton code is left out.",
}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


def dataset_card(plan: Plan, chosen: Selection, written: list[Written], warning: str | None, torch: str | None) -> str:
    """Return the card's text.

    Args:
        plan: The export's settings.
        chosen: The selected and dropped rows.
        written: The rows as they were written.
        warning: The warning about missed split shares, if there is one.
        torch: The version that the code was ported for, or `NO_TORCH`. None repeats a card that named no version.
    """
    splits = Counter(item.split for item in written)
    parts = [
        _front_matter(plan, chosen.sources, splits),
        f"# A subset of {', '.join(_escape_markdown(source.source) for source in chosen.sources)}\n",
        f"{len(written):,} rows. `kernelindex export DIR --manifest manifest.json` makes them again.\n",
        _table(("Split", "Rows"), splits.items()),
    ]
    if len(plan.splits) > 1:
        shared = "no repository and no group of near duplicates"
        parts.append(f"The splits (seed {plan.seed}) share {shared}. {warning or ''}\n")
    sections = (_sources(chosen.sources), _selection(plan, chosen), _changes(written, torch), _verdicts(plan, written))
    return "\n".join(chain(parts, *sections))


def _front_matter(plan: Plan, sources: list[Source], splits: Iterable[str]) -> str:
    """Return the dataset card's YAML header.

    It names the data files, so that `datasets` loads no other file, and gives the types of columns that are all null.
    """
    matter = source_terms.card_fields(sources)
    if paths := [{"split": split, "path": path} for split in splits if (path := table_file(plan, split))]:
        matter["configs"] = [{"config_name": "default", "data_files": paths}]
    if plan.layout in ("parquet", "jsonl"):
        features = [
            {"name": field.name} | ({"sequence": "string"} if field.name == "licenses" else {"dtype": str(field.type)})
            for field in SCHEMA
        ]
        matter["dataset_info"] = {"features": features}
    return f"---\n{yaml.safe_dump(matter, sort_keys=False)}---\n" if matter else ""


def _sources(sources: list[Source]) -> Iterator[str]:
    yield "## Sources and licences\n"
    yield "A source's own licence applies beside those of its rows, which `NOTICE` lists by repository.\n"
    about = ((s.source, source_terms.summary(s), s.revision or "", s.sha256) for s in sources)
    yield _table(("Source", "Its own licence", "Revision", "SHA-256"), ([*map(_escape_markdown, row)] for row in about))
    yield from (f"{_escape_markdown(f'{s.source}: {s.made}')}\n" for s in sources if s.made)


def _selection(plan: Plan, chosen: Selection) -> Iterator[str]:
    yield "## Selection\n"
    yield f"    {escape_controls(shlex.join(plan.arguments())) or '(no filters)'}\n"
    yield _table(("Step", "Dropped", "Remaining"), ([*map(_escape_markdown, stage)] for stage in chosen.funnel))
    dropped = ", and `dropped.ndjson` why each other was left out" if chosen.dropped else ""
    yield f"`kept.ndjson` lists the rows{dropped}.\n"


def _changes(written: list[Written], torch: str | None) -> Iterator[str]:
    yield "## Changes\n"
    helpers = {None: "today's", NO_TORCH: "every supported torch"}.get(torch, f"torch {torch}")
    counts = sorted(Counter(change for item in written for change in item.changes).items())
    rows = [(_CHANGES.get(name, name).format(helpers=helpers), n) for name, n in counts]
    yield _table(("Change", "Rows"), rows) if rows else "None.\n"
    if unclean := sum(bool(item.unclean) for item in written):
        yield f"Rows that could not be cleaned fully: {unclean:,}. `manifest.json` names each, with the reason.\n"


def _verdicts(plan: Plan, written: list[Written]) -> Iterator[str]:
    yield "## Verdicts\n"
    if plan.clean:
        yield "These verdicts, and any timings, are for the code before it was cleaned.\n"
    verdicts = Counter((item.row.status or "not validated", item.row.judged_with or "") for item in written)
    rows = ((*map(_escape_markdown, key), n) for key, n in sorted(verdicts.items()))
    yield _table(("Verdict on the source's code", "Judged with", "Rows"), rows)


def escape_controls(text: str) -> str:
    """Return `text` on one line, with an escape for each character that cannot be printed."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _escape_markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", escape_controls(str(text)))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
