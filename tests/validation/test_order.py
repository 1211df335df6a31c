"""The order in which rows are started."""

import random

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


def first_rows(problems, answers, workers, growth=2):
    """The problem with which each worker starts. Problem 1 is the shortest."""
    efforts = {f"{p} {a}": Effort(growth**p, p) for p in range(1, problems + 1) for a in range(answers)}
    return [efforts[next(feed)].problem for feed in schedule(efforts, workers, str)]


def test_sixteen_workers_start_on_the_three_longest_problems_and_on_the_shortest():
    assert first_rows(9, 16, 16) == [9] * 4 + [8] * 4 + [7] * 4 + [1] * 4


def test_a_far_longer_problem_gets_all_but_the_team_for_the_shortest():
    assert first_rows(9, 16, 16, growth=8) == [9] * 12 + [1] * 4


def test_a_few_workers_take_the_longest_problem_together():
    assert first_rows(9, 16, 3) == [9] * 3


def test_all_workers_help_with_a_single_problem():
    assert first_rows(1, 16, 16) == [1] * 16 and first_rows(1, 2, 16) == [1] * 2


def test_each_row_is_fed_once_however_the_workers_take_turns():
    rng = random.Random(0)
    for _ in range(200):
        efforts = {str(row): Effort(rng.randrange(1000), rng.randrange(6)) for row in range(rng.randrange(60))}
        feeds, fed = schedule(efforts, rng.randint(1, 40), str), []
        while feeds:
            if (row := next(feed := rng.choice(feeds), None)) is None:
                assert len(fed) == len(efforts), "a worker stopped while rows were waiting"
                feeds.remove(feed)
            else:
                fed.append(row)
        assert sorted(fed) == sorted(efforts)
