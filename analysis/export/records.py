"""The records that the stages of an export exchange."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...runtime.errors import KernelIndexError, check_choice
from ..filters import Filters
from .prompts import DEFAULT_TEMPLATE, check_template

LAYOUTS = ("parquet", "jsonl", "chat", "tasks", "files", "kernelbench")
_LIMITS = ("max_per_op_set", "sample", "max_tokens")


@dataclass(frozen=True)
class Plan:
    """The settings of an export.

    Attributes:
        filters: Which entries to keep.
        layout: One of `LAYOUTS`.
        as_published: Whether to export the code unchanged, without porting or repairs.
        splits: The name and weight of each split.
        seed: The seed of the splits, the sample and the cap on op sets.
        whole_answers: Whether a model's answer keeps its prose, as it does in a manifest of release 0.1.0.
        clean: Whether to remove the Triton code's dead code, and write Inductor's helpers as public calls.
        template: The prompt template's text, for the layouts `chat` and `tasks`. They have a default.
        max_tokens: The most tokens that a row may have as it is written.
        tokenizer: What counts them: a name on the Hub, or a local file.
        max_per_op_set: The most rows to keep of those that run the same ops.
        sample: The number of rows to draw from those that pass every other step.
        order_by: SQL expressions that order each split.
        plain_scripts: Whether `files` and `kernelbench` are written as for manifests before format 3: without a table
            for `datasets`, and without adapting problems to KernelBench's evaluator.
    """

    filters: Filters = field(default_factory=Filters)
    layout: str = "parquet"
    as_published: bool = False
    splits: tuple[tuple[str, float], ...] = (("train", 1.0),)
    seed: int = 0
    whole_answers: bool = False
    clean: bool = False
    template: str | None = None
    max_tokens: int | None = None
    tokenizer: str | None = None
    max_per_op_set: int | None = None
    sample: int | None = None
    order_by: str | None = None
    plain_scripts: bool = False

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, LAYOUTS)
        if self.as_published and self.layout == "files":
            raise KernelIndexError("--layout files is always ported, or it would not run: leave out --as-published")
        if self.clean and self.as_published:
            raise KernelIndexError("--clean changes the code: leave out --as-published")
        if self.clean and not self.has_triton:
            raise KernelIndexError(f"--layout {self.layout} has no Triton code: leave out --clean")
        if (self.max_tokens is None) != (not self.tokenizer):
            raise KernelIndexError("--max-tokens and --tokenizer go together: give both")
        for name in _LIMITS:
            if (value := getattr(self, name)) is not None and (type(value) is not int or value < 1):
                raise KernelIndexError(f"--{name.replace('_', '-')} {value}: expected a whole number, 1 or more")
        self._settle_template()

    def _settle_template(self) -> None:
        """Store the default's text too, so that a manifest outlives a change of it."""
        if self.layout in ("chat", "tasks"):
            template = DEFAULT_TEMPLATE if self.template is None else self.template
            check_template(template)
            object.__setattr__(self, "template", template)
        elif self.template is not None:
            raise KernelIndexError("--template is for --layout chat and --layout tasks")

    @property
    def has_triton(self) -> bool:
        """Whether the layout holds the rows' Triton code."""
        return self.layout not in ("tasks", "kernelbench")

    def arguments(self) -> list[str]:
        """Return the options of `kernelindex export` that choose and order the rows, without a tokenizer's folder."""
        given = {name: getattr(self, name) for name in (*_LIMITS, "tokenizer", "order_by")}
        if self.tokenizer and Path(self.tokenizer).is_absolute():
            given["tokenizer"] = Path(self.tokenizer).name
        given["seed"] = self.seed if self.sample or self.max_per_op_set else None
        pairs = [(f"--{name.replace('_', '-')}", str(value)) for name, value in given.items() if value is not None]
        return self.filters.arguments() + [word for pair in pairs for word in pair]


class UnfitError(Exception):
    """A layout cannot hold a row. The message is the reason for dropping it."""


class Code(NamedTuple):
    """The three code columns of an entry. Where the first two have been changed, `published` has them as they were."""

    python_code: str | None
    triton_code: str | None
    original_triton_code: str | None
    published: tuple[str | None, str | None] | None = None


class Row(NamedTuple):
    """A kept entry, without its code."""

    entry_id: str
    source: str
    code_hash: str
    entry_point: str | None
    repo_name: str | None
    module_name: str | None
    synthetic: bool | None
    uuid: int | None
    licenses: list[str]
    stars: int | None
    sha: str | None
    repo_link: str | None
    status: str | None
    repaired: bool
    judged_with: str | None
    permalink: str | None
    copyrights: list[str]
    settings: str | None = None  # of the run that judged it, as JSON


class Dropped(NamedTuple):
    """An entry that was left out, with the step that dropped it and the reason."""

    entry_id: str
    step: str
    reason: str


class Source(NamedTuple):
    """A source of kept entries, with its own licence."""

    source: str
    revision: str | None
    sha256: str
    license: str | None
    license_link: str | None
    license_text: str | None
    location: str
    made: str | None = None  # for a source that `resize` or `recompile` made, a sentence that says from what


class Prepared(NamedTuple):
    """A row with its code as it is exported, and the names of the changes made to that."""

    row: Row
    code: Code
    changes: tuple[str, ...]
    unclean: str | None = None  # why `--clean` fell short, if it did


class Written(NamedTuple):
    """An exported row, with its split, its file and the names of the changes made to its code."""

    row: Row
    split: str
    file: str
    changes: tuple[str, ...]
    digest: bytes  # of its code as it was written
    unclean: str | None = None


class Tools(NamedTuple):
    """The validator's functions that an export needs. The caller passes them, as `analysis` may not import them."""

    port: Callable[[str], tuple[str, tuple[str, ...]]]  # returns the ported code and the names of the rewrites
    script: Callable[[Row, Code], str]  # returns a runnable script that compares both sides
    support: Callable[[], dict[str, str]] = dict  # returns the files that those scripts share, by name
