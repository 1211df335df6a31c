"""The order in which a batch of rows is started."""

import zlib
from collections.abc import Mapping
from typing import NamedTuple

from ..records import Task
from .pool import problem_of

_DOT_FACTOR = 16  # a float32 `tl.dot` without TF32 is unrolled, and takes seconds to build


class Effort(NamedTuple):
    """A guess at how long a row takes, and what it can share with others."""

    amount: int  # in no unit; only its order of magnitude counts
    problem: int  # the same for solutions of one problem; 0 for other rows


def effort(task: Task) -> Effort:
    """Guess from the text of `task`. Most of the time goes into builds, one for each autotune configuration."""
    python, triton = task.python_code or "", task.triton_code or ""
    builds = (1 + triton.count("Config(")) * (_DOT_FACTOR if "tl.dot" in triton else 1)
    problem = zlib.crc32(python.encode(errors="replace")) if problem_of(task) else 0
    return Effort((len(python) + len(triton)) * builds, problem)


def longest_first(efforts: Mapping[str, Effort]) -> list[str]:
    """Sort the code hashes in `efforts`, so that no long row runs alone at the end.

    Amounts are rounded to a power of two. Rows of equal length are often near copies, which would otherwise build
    the same kernels at the same time. The solutions of one problem follow each other, to share its reference.
    """
    longest: dict[int, int] = {}
    for amount, problem in efforts.values():
        longest[problem] = max(longest.get(problem, 0), amount)

    def rank(code_hash: str) -> tuple[int, int, int, str]:
        amount, problem = efforts[code_hash]
        return -(longest[problem] if problem else amount).bit_length(), problem, -amount.bit_length(), code_hash

    return sorted(efforts, key=rank)
