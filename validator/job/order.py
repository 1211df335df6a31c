"""The order in which a batch of rows is started."""

import re
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from ..records import Task
from .pool import problem_of

_DOT_FACTOR = 16  # a float32 `tl.dot` without TF32 is unrolled, and takes seconds to build
_TEAM = 2  # workers for each problem under way, on average
_GUESS = 1.0  # seconds that count for a problem before any have been measured
_DEEP = 3  # nested loops, as in a convolution by hand; one call of such a kernel can keep a GPU busy for seconds
_WORKERS_FOR_EACH_DEEP = 8
_LINE = re.compile(r"^([ \t]*)(?:(for|while) |\w)", re.MULTILINE)


class Effort(NamedTuple):
    """A guess at how long a row takes, and what it can share with others."""

    amount: int  # in no unit; only its order of magnitude counts
    problem: int  # the same for solutions of one problem; 0 for other rows
    loops: int = 0  # how deeply those of a solution are nested


def effort(task: Task) -> Effort:
    """Guess from the text of `task`. Most of the time goes into builds, one for each autotune configuration."""
    python, triton = task.python_code or "", task.triton_code or ""
    builds = (1 + triton.count("Config(")) * (_DOT_FACTOR if "tl.dot" in triton else 1)
    problem = zlib.crc32(python.encode(errors="replace")) if problem_of(task) else 0
    return Effort((len(python) + len(triton)) * builds, problem, _loop_depth(triton) if problem else 0)


def _loop_depth(code: str) -> int:
    deepest, open_loops = 0, list[int]()
    for indent, loop in _LINE.findall(code):
        open_loops = [outer for outer in open_loops if outer < len(indent)] + [len(indent)] * bool(loop)
        deepest = max(deepest, len(open_loops))
    return deepest


def longest_first(efforts: Mapping[str, Effort]) -> list[str]:
    """Sort the code hashes in `efforts`, so that no long row runs alone at the end.

    Amounts are rounded to a power of two. Rows of equal length are often near copies, which would otherwise build
    the same kernels at the same time. The solutions of one problem follow each other, to share its reference.
    """
    longest: dict[int, int] = {}
    for amount, problem, _ in efforts.values():
        longest[problem] = max(longest.get(problem, 0), amount)

    def rank(code_hash: str) -> tuple[int, int, int, str]:
        amount, problem, _ = efforts[code_hash]
        return -(longest[problem] if problem else amount).bit_length(), problem, -amount.bit_length(), code_hash

    return sorted(efforts, key=rank)


class _Problem:
    """The `rows` of one problem that have not started, and the time that the others have taken."""

    def __init__(self, rows: Iterable[str], efforts: Mapping[str, Effort]) -> None:
        self.rows = deque(rows)
        self.loops = max(efforts[row].loops for row in self.rows)
        self.is_deep = self.loops >= _DEEP
        self.running: dict[int, float] = {}  # when each worker started its row
        self.started, self.seconds = 0, _GUESS

    def time_left(self, now: float) -> float:
        """The seconds that its present workers would need for `rows`, at their pace so far."""
        pace = (self.seconds + sum(now - since for since in self.running.values())) / self.started
        return len(self.rows) * pace / len(self.running)


def schedule(
    efforts: Mapping[str, Effort],
    workers: int,
    task: Callable[[str], Task],
    clock: Callable[[], float] = time.monotonic,
) -> list[Iterator[Task]]:
    """Share the rows in `efforts` among up to `workers` feeds for `judge_all`. `task` reads one by its code hash.

    Rows that are alike wait for the same thing at the same time: the cores while they build, or else the GPU. So
    several problems are under way at once, and every fourth worker begins with the shortest that is left. Problems
    with deeply nested loops begin first, but get few workers: more would share the GPU, and slow all other rows down.
    Once no other problem is waiting, a free worker joins the one that is furthest behind by `clock`.
    """
    in_order = groupby(longest_first(efforts), lambda code_hash: efforts[code_hash].problem or code_hash)
    problems, begun = [_Problem(rows, efforts) for _, rows in in_order], list[_Problem]()
    waiting = deque(problem for problem in problems if not problem.is_deep)
    deep = deque(sorted((problem for problem in problems if problem.is_deep), key=lambda problem: -problem.loops))

    def choose(worker: int, now: float) -> _Problem:
        if idle := next((problem for problem in begun if not problem.running), None):
            return idle
        n_deep = sum(problem.is_deep for problem in begun)
        has_room = len(begun) * _TEAM - (n_deep * (_TEAM - 1) if waiting else 0) < workers
        if deep and (n_deep * _WORKERS_FOR_EACH_DEEP < workers or (has_room and not waiting)):
            begun.append(deep.popleft())
        elif waiting and has_room:
            takes_shortest = worker % 4 == 3 and efforts[waiting[-1].rows[0]].problem
            begun.append(waiting.pop() if takes_shortest else waiting.popleft())
        else:
            return max(begun, key=lambda p: (not p.is_deep, -len(p.running) if waiting else p.time_left(now)))
        return begun[-1]

    def feed(worker: int) -> Iterator[Task]:
        while waiting or deep or begun:
            problem = choose(worker, now := clock())
            row, problem.running[worker], problem.started = problem.rows.popleft(), now, problem.started + 1
            if not problem.rows:
                begun.remove(problem)
            yield task(row)
            problem.seconds += clock() - problem.running.pop(worker)

    return [feed(worker) for worker in range(min(workers, len(efforts)))]
