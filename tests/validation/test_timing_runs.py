"""What is done with stored timings: `runs diff`, the query, the filter and the reward."""

import json
import pickle
from dataclasses import replace
from unittest.mock import Mock

import duckdb
import pytest
from runs_tools import GPU, H100, PASS, db_fixture, record, rows  # noqa: F401

from kernelindex.api import SPEED_SCALE, Filters, Index, Judge, KernelIndexError, Reward, Timing, Verdict, score
from kernelindex.validator.runs.slowdowns import slower

TIMED = replace(GPU, time=True)
WALL_CLOCK = Verdict("pass", timing=Timing(900, 100, False))


def timed(microseconds):
    return Verdict("pass", timing=Timing(400, microseconds, False, 2, 15, 0.02, 0.01, 300, 0.01, 10**8, 2e12, 0.5))


@pytest.fixture
def names(db):
    return [name for (name,) in rows(db, "SELECT entry_point FROM entries ORDER BY position LIMIT 3")]


@pytest.mark.parametrize(
    ("before", "after", "spread", "expected"),
    [(100, 115, 0.01, True), (100, 109, 0, False), (100, 115, 0.05, False), (6, 10, 0, False), (115, 100, 0, False)],
)
def test_what_is_beyond_the_noise(before, after, spread, expected):
    times = "(VALUES (?, ?)) a(triton_us, triton_spread), (VALUES (?, 0)) b(triton_us, triton_spread)"
    query = f"SELECT {slower('a', 'b')} FROM {times}"
    assert duckdb.connect().execute(query, [after, spread, before]).fetchall() == [(expected,)]


def test_a_slowdown_under_a_new_triton_fails_only_on_request(db, names, program):
    record(db, dict.fromkeys(names, timed(100)), TIMED)
    record(db, dict(zip(names, map(timed, (150, 103, 50)), strict=True)), TIMED, H100._replace(triton="3.7.0"))
    assert program("runs", "diff", "--fail-on-regression").returncode == 0
    done = program("runs", "diff", "--fail-on-slowdown", "--format", "json")
    assert done.returncode == 1 and "3 timings compared: 1 slowdown, 1 speed-up" in done.stderr
    changes = [
        (row["change"], row["entry_point"], row["before_us"], row["after_us"]) for row in json.loads(done.stdout)
    ]
    assert changes == [("slowdown", names[0], 100, 150), ("speedup", names[2], 100, 50)]


@pytest.mark.parametrize(
    ("verdict", "settings", "environment", "why"),
    [
        (timed(100), TIMED, H100._replace(gpu="NVIDIA H200"), "different GPUs"),
        (timed(100), replace(TIMED, tf32=True), H100, "differ in --tf32"),
        (WALL_CLOCK, TIMED, H100, "no code has a device time in both"),
        (PASS, GPU, H100, "both runs need --time"),
    ],
)
def test_timings_that_cannot_be_compared_are_not(db, names, program, verdict, settings, environment, why):
    record(db, {names[0]: verdict}, settings, environment)
    record(db, {names[0]: timed(500)}, TIMED)
    done = program("runs", "diff", "--fail-on-slowdown")
    assert done.returncode == 2 and why in done.stderr and "slowdown" not in done.stdout


def test_the_query_and_the_filter_tell_the_methods_apart(db, names):
    first = record(db, {names[0]: timed(100), names[1]: timed(800)}, TIMED)
    record(db, {names[0]: WALL_CLOCK, names[2]: WALL_CLOCK}, replace(TIMED, seed=1))
    found = Index(db).query("timings").dicts()
    shown = [(row["entry_point"], row["speedup"], row["compile_speedup"], row["timing_method"]) for row in found]
    assert shown == [(names[0], 4, 3, 2), (names[1], 0.5, 0.38, 2), (names[2], 9, None, 1)]
    assert Index(db).entry(found[0]["entry_id"]).sections["timing"].dicts()[0]["peak_bandwidth"] == 2e12
    for run, kept in ((None, 1), (first.run_id, 1), ("latest", 0)):
        assert rows(db, Filters(min_speedup=1.5, run=run).sql()) == [(found[0]["entry_id"],)][:kept]
    reasons = {reason for *_, reason in rows(db, Filters(min_speedup=1.5).outcomes())}
    assert {"its speed-up is 0.5", "it has no device time", "it has not been validated"} <= reasons


@pytest.mark.parametrize(
    ("verdict", "speed", "reward"),
    [
        (timed(100), False, 1),
        (timed(400), True, 1),
        (timed(200), True, 1.5),
        (timed(1), True, 2),
        (timed(9000), True, 0.5),
        (PASS, True, 0.5),
        (Verdict("mismatch"), True, 0),
        (timed(200), {"1": 0, "4": 1}, 0.5),
        (timed(100), lambda speedup: speedup**2, 16),
    ],
)
def test_the_reward_for_speed(verdict, speed, reward):
    assert score(verdict, speed=speed) == pytest.approx(reward)


def test_a_reward_for_speed_needs_a_scale_and_a_judge_that_times():
    judge = Mock(Judge, timed=True, judge_batch=lambda pairs: [timed(200)])
    assert Reward(judge, speed=True)(completions=["answer"], python_code=["module"]) == [1.5]
    assert pickle.loads(pickle.dumps(Reward(speed=SPEED_SCALE)))._speed == SPEED_SCALE
    with pytest.raises(KernelIndexError, match="time=True"):
        Reward(Mock(Judge, timed=False), speed=True)(completions=["answer"], python_code=["module"])
    for scale in ({0: 1}, {"fast": 1}, "yes"):
        with pytest.raises(KernelIndexError, match="speed must map"):
            Reward(speed=scale)
