"""`kernelindex reproduce`"""

from typing import Annotated

import typer

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, Entry, Output, Wait
from .output import opened


def reproduce(
    entry: Entry,
    repaired: Annotated[bool, typer.Option("--repaired", help="Test the repair that `validate` stored.")] = False,
    db: Db = DEFAULT_DB,
    wait: Wait = DEFAULT_WAIT,
    output: Output = None,
) -> None:
    """Write a script that compares an entry's two sides, and needs only torch and Triton.

    Example: kernelindex reproduce ShiftDeclaredFirst --output check.py
    """
    from ..api import Index

    script = Index(db, wait=wait).reproducer(entry, repaired=repaired)
    with opened(output) as file:
        file.write(script)
