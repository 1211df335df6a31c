"""Checks a job's settings before any worker starts."""

from ...runtime.errors import KernelIndexError
from ..backends import NAMES
from ..backends.architectures import check_arch
from ..records import Settings

_CHOICES = {"mode": ("eval", "train"), "preset": ("strict", "kernelbench")}


def check_settings(settings: Settings) -> None:
    """Raise a `KernelIndexError` that names the first value of `settings` that is not allowed."""
    if settings.backend not in ("auto", *NAMES):
        raise KernelIndexError(f"there is no back end {settings.backend}: choose auto, {', '.join(NAMES)}")
    for name, choices in _CHOICES.items():
        if (value := getattr(settings, name)) not in choices:
            raise KernelIndexError(f"there is no {name} {value}: choose {' or '.join(choices)}")
    if settings.trials < 2:
        raise KernelIndexError("--trials must be at least 2: one with the row's own inputs, and one with signed ones")
    if not 0 < settings.timeout <= 1e6:
        raise KernelIndexError("--timeout must be above 0 and at most 1,000,000 seconds")
    if abs(settings.seed) >= 2**62:  # torch takes 64 bits, and each trial adds to the seed
        raise KernelIndexError("--seed must lie between -2**62 and 2**62")
    if not settings.function.isidentifier():
        raise KernelIndexError(f"--function must be the name of a Python function, not {settings.function!r}")
    check_arch(settings.arch)
