"""The order in which rows are started."""

from kernelindex.validator.job.order import effort, longest_first
from kernelindex.validator.records import Task


def ordered(**rows):
    return longest_first({name: effort(Task(name, "Model", *texts)) for name, texts in rows.items()})


def test_a_short_solution_that_builds_many_matrix_products_starts_before_a_long_plain_one():
    tuned = "triton.Config({})\n" * 6 + "tl.dot(a, b)"
    assert ordered(plain=("one", "x = 1\n" * 200), tuned=("other", tuned)) == ["tuned", "plain"]


def test_the_solutions_of_a_problem_stay_together():
    rows = {"short": ("one", "x"), "middle": ("other", "x" * 100), "long": ("one", "x" * 1000)}
    assert ordered(**rows) == ["long", "short", "middle"]
