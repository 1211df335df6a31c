"""A run, and its verdict on one piece of code."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from ..records import Environment, Settings, Verdict

_VALIDATOR = Path(__file__).parents[1]
_NOT_JUDGING = ("catalog", "runs")


@dataclass(frozen=True)
class Run:
    run_id: str
    started_at: datetime
    settings: Settings
    environment: Environment
    where: str | None
    validator: str
    finished_at: datetime | None = None

    @property
    def key(self) -> str:
        """The same for runs that should give the same verdicts."""
        text = json.dumps([asdict(self.settings) | {"timeout": float(self.settings.timeout)}, self.environment])
        return hashlib.sha256(f"{text}{self.validator}".encode()).hexdigest()[:16]

    @property
    def label(self) -> str:
        """Where its verdicts hold, in a line."""
        found = self.environment
        versions = {"torch": found.torch, "Triton": found.triton, "CUDA": found.cuda, "driver": found.driver}
        parts = [f"{self.settings.backend} back end", found.gpu, *(f"{k} {v}" for k, v in versions.items() if v)]
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Result:
    run_id: str
    code_hash: str
    judged_at: datetime
    seconds: float
    verdict: Verdict


def now() -> datetime:
    """UTC without a zone, as the index stores it."""
    return datetime.now(UTC).replace(tzinfo=None)


def new_run(settings: Settings, environment: Environment, where: str | None = None) -> Run:
    started = now()
    return Run(f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", started, settings, environment, where, _digest())


@cache
def _digest() -> str:
    files = [path for path in _VALIDATOR.rglob("*.py") if path.relative_to(_VALIDATOR).parts[0] not in _NOT_JUDGING]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]
