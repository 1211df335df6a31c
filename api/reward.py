"""Rewards for reinforcement learning: a scale from verdicts to numbers, and the reward function that TRL calls."""

import json
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, get_args

from ..runtime.errors import KernelIndexError
from ..validator.records import Status, Verdict
from .judge import Judge
from .options import Names
from .required_checks import check_names, needs_other_shapes, requiring
from .speed_scale import Speed, speed_factor

# Changes to `SCALE`, by `status` or `status:cause`, or a function that takes its place.
Scale = Mapping[str, float | None] | Callable[[Verdict], float | None]
Completion = str | Sequence[Mapping[str, Any]] | None  # a text, or the messages of a conversation

# None: the verdict does not say whether the answer is right. Trainers count that as 0, so no score is below 0, or a
# model would gain by writing what cannot be judged.
SCALE: Mapping[str, float | None] = MappingProxyType(
    {
        "pass": 1.0,
        **dict.fromkeys(("mismatch", "bypassed", "wrapper_fault"), 0.0),
        **dict.fromkeys(("compile_error", "runtime_error", "timeout", "crash"), 0.0),
        **dict.fromkeys(("inconclusive", "runs", "compiles", "reference_error", "unsupported"), None),
        # The answer defines nothing to call, or repeats the reference.
        **dict.fromkeys(("unsupported:no_wrapper", "unsupported:no_triton_code", "unsupported:same_file"), 0.0),
    }
)
_STATUSES = get_args(Status)
_judges: dict[tuple[int, str], Judge] = {}
_locks: dict[int, threading.Lock] = {}  # one for each process, as a fork may copy a lock that is held


class UnscoredWarning(UserWarning):
    """An answer got no score, because its reference is broken or this environment cannot judge it."""


def score(verdict: Verdict, scale: Scale | None = None, *, speed: Speed = False, checks: Names = ()) -> float | None:
    """Return the reward for `verdict`, or None with an `UnscoredWarning` if the scale gives it none.

    Args:
        verdict: What a `Judge` returned.
        scale: Changes to `SCALE`, such as `{"mismatch": 0.1, "mismatch:shape": 0}`, or a function of the verdict.
        speed: Multiply the score of a `pass` by a factor for its speed-up. True uses `SPEED_SCALE`. Other points like
            those, or a function of the speed-up, replace it.
        checks: Checks that must have passed, such as `other_shapes`. A `pass` counts as `mismatch:NAME` if one failed,
            and as `inconclusive:NAME` if one was not made in full.
    """
    verdict = requiring(verdict, checks)
    if callable(scale):
        value = scale(verdict)
    else:
        table = _table(scale or {})
        value = table.get(f"{verdict.status}:{verdict.cause}", table[verdict.status])
    if value is None:
        message = f"an answer got no score, as its verdict is {verdict.status} ({verdict.cause}): {verdict.detail:.300}"
        warnings.warn(message, UnscoredWarning, stacklevel=2)
        return None
    return float(value) * (speed_factor(verdict.speedup, speed) if verdict.status == "pass" else 1.0)


def _table(changes: Mapping[str, float | None]) -> dict[str, float | None]:
    if unknown := [key for key in changes if key.partition(":")[0] not in _STATUSES]:
        raise KernelIndexError(
            f"the scale names {unknown[0]!r}, which is no status: choose from {', '.join(_STATUSES)}"
        )
    return {**SCALE, **changes}


def shared_judge(options: Mapping[str, Any] | None = None) -> Judge:
    """Return this process's judge for `options`, the arguments of `Judge`. The first call starts it."""
    key = os.getpid(), json.dumps(dict(options or {}), sort_keys=True, default=repr)
    with _locks.setdefault(key[0], threading.Lock()):
        if key not in _judges:
            _judges[key] = Judge(**(options or {}))
        return _judges[key]


def judge_for(given: Judge | Mapping[str, Any] | None, speed: Speed, checks: Names = ()) -> Judge:
    """Return the judge `given`, or the shared one for those arguments. It must measure what is rewarded."""
    needed = {name: True for name, wanted in (("time", speed), ("other_shapes", needs_other_shapes(checks))) if wanted}
    judge = given if isinstance(given, Judge) else shared_judge({**needed, **(given or {})})
    if "other_shapes" in needed and not judge.other_shapes:
        raise KernelIndexError("a reward that requires these checks needs a Judge with other_shapes=True")
    if speed and not judge.timed:
        raise KernelIndexError("a reward for speed needs a Judge with time=True, on the gpu back end")
    return judge


class Reward:
    """A reward function for TRL's trainers, as in `GRPOTrainer(reward_funcs=Reward(), ...)`.

    Args:
        judge: A `Judge`, or the arguments for one that each process starts at its first call. Only the second can be
            pickled.
        reference_column: The dataset's column with the PyTorch code. A column `entry_point` is used if there is one.
        scale: As for `score`.
        speed: As for `score`. A judge that is started from arguments then gets `time=True`.
        checks: As for `score`. Such a judge gets `other_shapes=True` if they need it.
        name: The name under which TRL logs this reward.
    """

    def __init__(
        self,
        judge: Judge | Mapping[str, Any] | None = None,
        *,
        reference_column: str = "python_code",
        scale: Scale | None = None,
        speed: Speed = False,
        checks: Names = (),
        name: str = "kernel_reward",
    ) -> None:
        if not isinstance(judge, Judge | Mapping | None):
            raise TypeError(f"judge must be a Judge or its arguments, such as {{'backend': 'gpu'}}, not {judge!r}")
        speed_factor(None, speed)  # rejects a malformed scale
        self._speed = dict(speed) if isinstance(speed, Mapping) else speed  # `SPEED_SCALE` itself cannot be pickled
        self._checks = check_names(checks)
        self._scale = scale if callable(scale) else _table(scale or {})
        self._judge, self._column, self.__name__ = judge, reference_column, name

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]:
        """Return the score of each of `completions`. `columns` has a list for each column of the dataset."""
        references = columns.get(self._column)
        if references is None:
            raise KernelIndexError(
                f"the dataset has no column {self._column!r}: pass reference_column, one of {', '.join(columns)}"
            )
        entry_points = columns.get("entry_point", [None] * len(completions))
        for name, column in ((self._column, references), ("entry_point", entry_points)):
            if len(column) != len(completions):
                raise ValueError(f"there are {len(completions)} completions, but {name} has {len(column)} items")
        pairs = list(zip(references, map(_answer, completions), entry_points, strict=True))
        judge = judge_for(self._judge, self._speed, self._checks)
        verdicts = judge.judge_batch(pairs)
        return [score(verdict, self._scale, speed=self._speed, checks=self._checks) for verdict in verdicts]


def _answer(completion: Completion) -> str | None:
    """Return a plain completion, or the last text that the assistant wrote in a conversation."""
    if completion is None or isinstance(completion, str):
        return completion
    texts = [_text(message.get("content")) for message in completion if message.get("role", "assistant") == "assistant"]
    return next(filter(None, reversed(texts)), None)


def _text(content: str | Sequence[Mapping[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content or ())
