"""The summary of a finished validation job."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Count(NamedTuple):
    """How many entries have a status."""

    status: str
    entries: int


@dataclass(frozen=True)
class ValidationReport:
    """What a job judged and skipped. The numbers count entries, although equal code is judged once."""

    run_id: str | None  # None if there was nothing to judge
    judged: int
    skipped: int  # they have a verdict under the same settings and environment
    counts: tuple[Count, ...]  # of the judged and the skipped entries together
    timed: int = 0
    launch_bound: int = 0  # the timings that measure launch overhead
    outranked: int = 0  # their row of `verdicts` comes from another run, which is better evidence
    disk_full: int = 0  # their worker met a full disk, so the next job judges them again
    without_triton: int = 0  # they are `unsupported` because they have no Triton code


def ranked(statuses: Mapping[str, int]) -> tuple[Count, ...]:
    """The counts in `statuses`, largest first, with ties in alphabetical order."""
    return tuple(Count(*pair) for pair in Counter(dict(sorted(statuses.items()))).most_common())
