"""Pairs the solutions of a KernelBench run with the files of their problems."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from ...runtime.errors import KernelIndexError
from .notes import abridged
from .prompts import is_solution
from .tree_files import File

# `level_1_problem_19_sample_0_kernel.py`, as a run names a solution, or `level1/19_ReLU.py`, as a problem is named.
_NUMBERED = re.compile(r"(?:^|/)level_?([0-9]{1,6})(?:_problem_?|/)([0-9]{1,6})(?:_[^/]*)?\.py$")


def references(files: Iterable[File]) -> dict[str, str | None]:
    """Return the reference for each solution among `files`, by its path. It is None if the problem is not there."""
    problems: defaultdict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    solutions: dict[str, tuple[int, int]] = {}
    for file in files:
        if match := _NUMBERED.search(file.path):
            with suppress(OSError, KernelIndexError, UnicodeError):  # reported when the file itself is read
                text, number = file.content().decode("utf-8-sig"), (int(match[1]), int(match[2]))
                complete = "class Model(" in text and "def get_inputs(" in text
                in_run = "_problem" in match[0] and file.path.endswith("_kernel.py")  # whatever it holds
                if in_run or ("class ModelNew" in text and not complete):
                    solutions[file.path] = number
                elif complete and not is_solution(text):
                    problems[number][file.path] = text
    return {path: _closest(path, problems[number]) for path, number in solutions.items()}


def unpaired_notice(found: Mapping[str, str | None], source: str) -> str | None:
    """Return a notice for the user if a solution in `found`, the result of `references`, has no reference."""
    if not (unpaired := sorted(path for path, reference in found.items() if reference is None)):
        return None
    return (
        f"{source}: no single problem file was found for {abridged(unpaired, 1)}; "
        "to pair them, index a folder that holds the run and one copy of the problems"
    )


def _closest(path: str, problems: dict[str, str]) -> str | None:
    """Return the text of the problem whose path shares the most folders with `path`, unless different ones tie."""
    shared = {
        problem: len(set(PurePosixPath(path).parents) & set(PurePosixPath(problem).parents)) for problem in problems
    }
    texts = {problems[problem] for problem, count in shared.items() if count == max(shared.values())}
    return texts.pop() if len(texts) == 1 else None
