"""Records what an export was made from and what came out, so that it can be made again and compared."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from importlib import metadata
from pathlib import Path

import pyarrow

from ...runtime import __version__
from ...runtime.errors import KernelIndexError, first_line
from ...runtime.serialization import from_json
from ...store.outputs import EXPORT_MANIFEST, EXPORT_MARK
from .attribution import ATTRIBUTION_FILES
from .card import NO_TORCH
from .records import Plan, Written
from .selection import Selection
from .splits import parse_splits

NAME, _MARK, _FORMAT = EXPORT_MANIFEST, EXPORT_MARK, 3
_INPUTS = {
    "rows": "other rows are kept",
    "code": "the rows' published code differs",
    "verdicts": "the rows' verdicts differ",
    "changes": "the rows need other rewrites, which depend on the installed packages",
    "origins": "the rows' origins differ",
    "splits": "the rows fall into other splits, or into another order",
}


@dataclass(frozen=True)
class Manifest:
    """The contents of an export's `manifest.json`."""

    plan: Plan
    versions: dict[str, str]
    sources: dict[str, str]  # SHA-256 by name
    remaining: dict[str, int]  # rows after each step
    inputs: dict[str, str]  # digests, under the keys of `_INPUTS`
    files: dict[str, str]  # SHA-256 by path
    format: int = _FORMAT
    unclean: dict[str, str] = field(default_factory=dict)  # by entry, why `--clean` fell short

    def write(self, folder: Path) -> None:
        """Save it in the export's `folder`."""
        fields = asdict(self)
        (folder / NAME).write_bytes(json.dumps({_MARK: fields.pop("format"), **fields}, indent=1).encode() + b"\n")

    def has_data(self, folder: Path) -> bool:
        """Return whether each file that is in `folder` so far has the recorded bytes."""
        return file_digests(folder).items() <= self.files.items()

    def updated(self, now: "Manifest") -> list[str]:
        """Return the attribution files that differ in `now` but do not count, as this manifest has format 1."""
        return [name for name in self._changed(now) if self.format == 1 and name in ATTRIBUTION_FILES]

    def _changed(self, now: "Manifest") -> list[str]:
        return sorted(name for name in self.files | now.files if self.files.get(name) != now.files.get(name))

    def differences(self, now: "Manifest") -> list[str]:
        """Return lines on the files that differ in `now`, and on the causes. Empty if none does but `updated`."""
        updated = self.updated(now)
        names = [name for name in self._changed(now) if name not in updated]
        if not names:
            return []
        return [f"these files differ: {', '.join(names[:5])}{' and more' * (len(names) > 5)}", *self._causes(now)]

    def _causes(self, now: "Manifest") -> Iterator[str]:
        if self.format == 1 and self.plan.layout == "files":
            yield "the scripts of release 0.1.0 made a simpler comparison, and these reach the validator's verdict"
        elif any(name.endswith(".py") and "/" not in name for name in self._changed(now)):
            yield "the judge that the scripts share is the installed validator, whose code has changed"
        for label, before, after in (
            ("the SHA-256 of source", self.sources, now.sources),
            ("the count after step", self.remaining, now.remaining),
            ("the version of", self.versions, {name: now.versions.get(name, "absent") for name in self.versions}),
        ):
            for key in {**before, **after}:
                if before.get(key) != after.get(key):
                    yield f"{label} {key} was {before.get(key, 'absent')}, and is {after.get(key, 'absent')}"
        changed = [key for key in _INPUTS if self.inputs.get(key) != now.inputs[key]]
        yield from (_INPUTS[key] for key in (["rows"] if "rows" in changed else changed))
        if self.format == 1 and "changes" in changed and "rows" not in changed:
            yield "release 0.1.0 had fewer rewrites, and did not port calls of `triton_helpers`"
        if self.format == 1 and "verdicts" in changed:
            yield "release 0.1.0 took each row's latest verdict, and this one takes the best evidence"


def file_digests(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of each file in `folder` but the manifest, by relative path."""
    digests = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path != folder / NAME:
            with path.open("rb") as file:
                digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def _digest(values: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(values)).encode()).hexdigest()


def torch_version(folder: Path, earlier: Manifest | None) -> str | None:
    """Return the version of torch that the data in `folder` was ported for, or `NO_TORCH`.

    Data that repeats an `earlier` export keeps that one's version, so that its card is repeated on any machine. That is
    None for a manifest from before the version was recorded.
    """
    if earlier and earlier.has_data(folder):
        return earlier.versions.get("torch")
    try:
        return metadata.version("torch")
    except metadata.PackageNotFoundError:
        return NO_TORCH


def describe(
    folder: Path, plan: Plan, chosen: Selection, written: list[Written], tokenizer: str | None, torch: str | None
) -> Manifest:
    """Return the manifest of the export that has just been written to `folder`.

    `tokenizer` is the SHA-256 of the tokenizer's file, and `torch` the result of `torch_version`.
    """
    inputs = {
        "rows": _digest(row.entry_id for row in chosen.rows),
        "code": _digest(row.code_hash for row in chosen.rows),
        "verdicts": _digest((row.status, row.repaired, row.judged_with) for row in chosen.rows),
        "changes": _digest(sorted((item.row.entry_id, item.changes) for item in written)),
        "origins": _digest((row.permalink, row.copyrights) for row in chosen.rows),
        "splits": _digest((item.row.entry_id, item.split) for item in written),
    }
    versions = {"kernelindex": __version__, "pyarrow": pyarrow.__version__}
    versions |= {name: value for name, value in (("the tokenizer", tokenizer), ("torch", torch)) if value}
    sources = {source.source: source.sha256 for source in chosen.sources}
    remaining = {stage.step: stage.remaining for stage in chosen.funnel}
    unclean = {item.row.entry_id: item.unclean for item in written if item.unclean}
    return Manifest(plan, versions, sources, remaining, inputs, file_digests(folder), unclean=unclean)


def read_manifest(path: Path) -> Manifest:
    """Read the manifest at `path`, which is the file or its export's folder."""
    try:
        data = json.loads((path / NAME if path.is_dir() else path).read_bytes())
        if data[_MARK] > _FORMAT:
            raise KernelIndexError(f"{path} has format {data[_MARK]}, newer than {_FORMAT}: upgrade kernelindex")
        data["plan"]["filters"].setdefault("modules_only", True)  # it was written before kernels were grouped
        data["plan"]["filters"].setdefault("distinct_modules_only", True)
        manifest = from_json(data | {"format": data[_MARK]}, Manifest)
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise KernelIndexError(f"{path} is not an export's manifest: {cause}") from error
    splits = parse_splits(f"{name}={share:.17f}" for name, share in manifest.plan.splits)  # the names become paths
    whole_answers = manifest.plan.whole_answers or manifest.format == 1
    plain_scripts = manifest.plan.plain_scripts or manifest.format < 3
    plan = replace(manifest.plan, splits=splits, whole_answers=whole_answers, plain_scripts=plain_scripts)
    return replace(manifest, plan=plan)
