"""The order in which rows are started."""

import heapq
import random
from collections import Counter

import pytest

from kernelindex.validator.job.order import Effort, effort, longest_first, schedule
from kernelindex.validator.records import Task


def ordered(**rows):
    return longest_first({name: effort(Task(name, "Model", *texts)) for name, texts in rows.items()})


def test_a_short_solution_that_builds_many_matrix_products_starts_before_a_long_plain_one():
    tuned = "triton.Config({})\n" * 6 + "tl.dot(a, b)"
    assert ordered(plain=("one", "x = 1\n" * 200), tuned=("other", tuned)) == ["tuned", "plain"]


def test_the_solutions_of_a_problem_stay_together():
    rows = {"short": ("one", "x"), "middle": ("other", "x" * 100), "long": ("one", "x" * 1000)}
    assert ordered(**rows) == ["long", "short", "middle"]


def problems_of(problems, answers):
    """Efforts in which problem 1 is the shortest."""
    return {f"{p} {a}": Effort(2**p, p) for p in range(1, problems + 1) for a in range(answers)}


def first_rows(problems, answers, workers):
    """The problem with which each worker starts."""
    efforts = problems_of(problems, answers)
    return [efforts[next(feed)].problem for feed in schedule(efforts, workers, str, lambda: 0.0)]


def test_sixteen_workers_start_in_pairs_on_the_six_longest_problems_and_the_two_shortest():
    assert Counter(first_rows(12, 16, 16)) == dict.fromkeys((12, 11, 10, 9, 8, 7, 1, 2), 2)


def test_rows_without_a_problem_start_longest_first():
    efforts = {str(row): Effort(2**row, 0) for row in range(20)}
    assert [next(feed) for feed in schedule(efforts, 8, int)] == list(range(19, 11, -1))


def simulated(efforts, workers, seconds):
    """The time at which the last row ends, and the longest that a problem was left without a worker."""
    now, ends, pause = 0.0, {}, 0.0
    feeds = schedule(efforts, workers, str, lambda: now)
    free = [(now, worker) for worker in range(len(feeds))]
    while free:
        now, worker = heapq.heappop(free)
        if row := next(feeds[worker], None):
            problem = efforts[row].problem
            pause = max(pause, now - ends.get(problem, now))
            ends[problem] = max(ends.get(problem, 0), now + seconds(problem))
            heapq.heappush(free, (now + seconds(problem), worker))
    return now, pause


@pytest.mark.parametrize("slow", range(1, 9))
def test_a_problem_that_proves_slow_gets_more_workers_and_none_is_left_half_done(slow):
    total, pause = simulated(problems_of(8, 16), 16, lambda problem: 5.0 if problem == slow else 1.0)
    assert total <= 16 and pause == 0  # the work adds up to 12 s each, and its own two workers would need 40 s


def test_loops_that_follow_each_other_are_not_nested():
    code = "def a():\n  for i in x:\n    if i:\n      while y:\n        pass\n  for j in x:\n    pass\n"
    more = "  if x:\n    if y:\n      if z:\n        for k in x:\n          pass\n"
    assert effort(Task("", "Model", "reference", code + more)).loops == 2


def test_problems_with_deep_loops_begin_first_with_one_worker_each():
    depths = {3: 3, 4: 5, 5: 4}
    efforts = {row: each._replace(loops=depths.get(each.problem, 1)) for row, each in problems_of(12, 16).items()}
    started = Counter(efforts[next(feed)].problem for feed in schedule(efforts, 16, str, lambda: 0.0))
    assert started == {4: 1, 5: 1} | dict.fromkeys((12, 11, 10, 9, 8, 1, 2), 2)


def test_no_more_problems_are_under_way_if_all_have_deep_loops():
    efforts = {row: each._replace(loops=4) for row, each in problems_of(20, 16).items()}
    assert len({efforts[next(feed)].problem for feed in schedule(efforts, 16, str)}) == 8


def test_workers_help_with_deep_loops_once_nothing_else_is_left():
    efforts = {row: each._replace(loops=4) for row, each in problems_of(3, 16).items()}
    assert simulated(efforts, 16, lambda problem: 1.0) == (3, 0)


def test_two_workers_take_the_longest_problem_together():
    assert first_rows(9, 16, 2) == [9] * 2


def test_all_workers_help_with_a_single_problem():
    assert first_rows(1, 16, 16) == [1] * 16 and first_rows(1, 2, 16) == [1] * 2


def test_each_row_is_fed_once_however_the_workers_take_turns():
    rng = random.Random(0)
    for _ in range(200):
        efforts = {str(row): Effort(*map(rng.randrange, (1000, 6, 4))) for row in range(rng.randrange(60))}
        feeds, fed = schedule(efforts, rng.randint(1, 40), str), []
        while feeds:
            if (row := next(feed := rng.choice(feeds), None)) is None:
                assert len(fed) == len(efforts), "a worker stopped while rows were waiting"
                feeds.remove(feed)
            else:
                fed.append(row)
        assert sorted(fed) == sorted(efforts)
