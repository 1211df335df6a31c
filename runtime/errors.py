"""The exceptions that callers are meant to catch, and helpers for their messages."""

import re
from collections.abc import Collection

DEFAULT_WAIT = 60.0  # seconds before an IndexBusyError
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class KernelIndexError(Exception):
    """The base class of expected failures. The message is one line that names the cause."""


class IndexBusyError(KernelIndexError):
    """The index file is locked by another connection."""


class IndexMovedError(KernelIndexError):
    """The index file was moved away or replaced during a job. The job's finished work is kept."""


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    """Raise a KernelIndexError unless `value`, which was given as `--option`, is one of `choices`."""
    if value not in choices:
        raise KernelIndexError(f"--{option} {value}: expected one of {', '.join(choices)}")


def first_line(error: BaseException) -> str:
    """Return the first line of an exception's message, cut to 300 characters, or its class name if it has none."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def printable(text: str) -> str:
    """Replace control characters in `text` with escapes, so that printing it cannot control the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))
