"""Which timings of two runs can be compared, and whether they differ by more than their noise."""

from .records import Run

_SETTINGS = ("backend", "tf32", "preset", "mode")  # that change the work; the versions are what a comparison is for
_SHARE, _MICROSECONDS = 0.1, 5.0  # that a time may move from run to run, however steady its calls are
_SPREADS = 2


def obstacle(before: Run, after: Run) -> str:
    """Why the timings of two runs cannot be compared. Empty if they can."""
    if not (before.settings.time and after.settings.time):
        return "both runs need --time"
    if before.environment.gpu != after.environment.gpu:
        return "the runs used different GPUs"
    if ", " in (after.environment.gpu or ""):
        return "the runs used several kinds of GPU"
    changed = [name for name in _SETTINGS if getattr(before.settings, name) != getattr(after.settings, name)]
    return f"the runs differ in --{changed[0]}" if changed else ""


def comparable(one: str, other: str) -> str:
    """Return SQL for whether two rows of `results`, given by their aliases, have times that can be compared.

    The times of method 1 have no spread, so they never can.
    """
    return f"{one}.timing_method = {other}.timing_method AND {one}.triton_spread + {other}.triton_spread IS NOT NULL"


def slower(one: str, other: str) -> str:
    """Return SQL for whether the row `one` of `results` is slower than `other` by more than their noise."""
    spread = f"greatest({one}.triton_us * {one}.triton_spread, {other}.triton_us * {other}.triton_spread)"
    noise = f"greatest({_SHARE} * {other}.triton_us, {_MICROSECONDS}) + {_SPREADS} * {spread}"
    return f"{one}.triton_us - {other}.triton_us > {noise}"
