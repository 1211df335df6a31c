"""Keeps the control codes in corpus text from reaching a terminal, whichever code prints it."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from ..runtime.errors import printable


class _EscapingStream:
    """A text stream that writes each control character as a visible escape, such as `\\x1b`."""

    def __init__(self, stream: TextIO) -> None:
        # rich writes its own colours to the stream in this attribute, so text for rich must pass through `printable`.
        self.rich_proxied_file = stream

    def write(self, text: str) -> int:
        self.rich_proxied_file.write(printable(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)


def escaping(stream: TextIO) -> TextIO:
    """Return a stream that escapes control characters if `stream` is a terminal. Otherwise return `stream`."""
    if stream is None or isinstance(stream, _EscapingStream) or not stream.isatty():  # None: the shell closed it
        return stream
    return cast(TextIO, _EscapingStream(stream))


@contextmanager
def escaping_standard_streams() -> Iterator[None]:
    """Apply `escaping` to stdout and stderr inside the block, and let no character fail in stdout's encoding.

    Output to a pipe or file is UTF-8 in any locale, as `--output` is. A terminal shows an escape for what it lacks.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with redirect_stdout(escaping(sys.stdout)), redirect_stderr(escaping(sys.stderr)):
        yield
