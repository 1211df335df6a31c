"""`kernelindex dashboard`"""

from typing import Annotated

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Wait
from .output import say

DEFAULT_PORT = 8501
DEFAULT_HOST = "localhost"
Port = Annotated[int, typer.Option("--port", min=1, max=65535, metavar="N", help="The dashboard's port.")]
Host = Annotated[
    str, typer.Option("--host", metavar="ADDRESS", help="Where it listens. Whoever reaches it can read the index.")
]


def dashboard(
    port: Port = DEFAULT_PORT, host: Host = DEFAULT_HOST, db: Db = DEFAULT_DB, wait: Wait = DEFAULT_WAIT
) -> None:
    """Serve a read-only web view of the index, until Ctrl-C.

    Example: kernelindex dashboard --port 8600
    """
    from ..dashboard.server import serve

    serve(db, host, port, wait, lambda url: say(f"Serving {db} at {url} (Ctrl-C stops it)"))
