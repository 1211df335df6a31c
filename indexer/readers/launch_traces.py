"""Reads the kernels in a tritonparse trace, which has one JSON line for each compilation or launch."""

import json
import textwrap
from dataclasses import dataclass, field, replace

from ..records import Entry, PassedOver
from ..storable import storable
from . import cells
from .code import file_entry
from .repeats import graph_key

_EVENTS = ("compilation", "launch", "launch_diff", "autotune", "autotune_analysis", "ir_analysis")


def is_event(row: object) -> bool:
    """Return whether `row` is an event in a tritonparse trace."""
    return isinstance(row, dict) and row.get("event_type") in _EVENTS


@dataclass
class TraceReader:
    """Converts the events of one trace. A kernel is compiled for each configuration, and only the first is an entry."""

    seen: set[bytes] = field(default_factory=set)

    def __call__(self, position: int, event: dict[str, object]) -> Entry | PassedOver:
        """Return the entry for the kernel that `event` compiles, or `PassedOver` for a repeat or another event."""
        code, path, line = (
            cells.field(event, f"payload.python_source.{n}") for n in ("code", "file_path", "start_line")
        )
        if not isinstance(code, str) or (key := graph_key(code := storable(code))) in self.seen:
            return PassedOver(position)
        self.seen.add(key)
        path = storable(path) if isinstance(path, str) else ""
        text = textwrap.dedent(code)  # a kernel may be defined inside a function
        unrecognised = Entry(position, path=path, triton_code=text)  # such as a kernel under a bare `@jit`
        entry = file_entry(position, path, text) or unrecognised
        return replace(entry, extra=json.dumps({"line": line if isinstance(line, int) else None}))
