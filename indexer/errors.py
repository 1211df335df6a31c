"""The one exception that callers are meant to catch."""


class KernelIndexError(Exception):
    """Something could not run. The message is one line that names the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to stand inside one of our messages."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
