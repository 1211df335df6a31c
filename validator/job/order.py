"""The order in which a batch of rows is started."""

import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from ..records import Task
from .pool import problem_of

_DOT_FACTOR = 16  # a float32 `tl.dot` without TF32 is unrolled, and takes seconds to build
_TEAM = 4  # workers that take their rows from the same problem
_FAR = 4  # times as long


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


def schedule(efforts: Mapping[str, Effort], workers: int, task: Callable[[str], Task]) -> list[Iterator[Task]]:
    """Share the rows in `efforts` among up to `workers` feeds for `judge_all`. `task` reads one by its code hash.

    Rows that are alike wait for the same thing at the same time: the cores while they build, or else the GPU. So the
    workers form teams, each with a problem of its own. Every fourth team takes the shortest problem that is left. The
    others take the longest, and help a team whose rows are far longer than their own.
    """
    in_order = groupby(longest_first(efforts), lambda code_hash: efforts[code_hash].problem or code_hash)
    problems = deque(list(rows) for _, rows in in_order)
    teams: list[deque[str]] = [deque() for _ in range(0, workers, _TEAM)]

    def next_amount(rows: deque[str]) -> int:
        return efforts[rows[0]].amount if rows else -1

    def feed(team: int) -> Iterator[Task]:
        own, takes_shortest = teams[team], team % 4 == 3
        while problems or any(teams):
            if problems and not own:
                own.extend(problems.pop() if takes_shortest else problems.popleft())
            longest = max(teams, key=next_amount)
            helps = not own or (not takes_shortest and next_amount(longest) > _FAR * next_amount(own))
            yield task((longest if helps else own).popleft())

    return [feed(worker // _TEAM) for worker in range(min(workers, len(efforts)))]
