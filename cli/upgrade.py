"""`kernelindex upgrade`"""

from .options import DEFAULT_DB, DEFAULT_WAIT, Db, FormatOption, IndexWorkers, Output, Ray, Wait
from .output import emit, say
from .progress import reporting


def upgrade(
    db: Db = DEFAULT_DB,
    workers: IndexWorkers = None,
    ray: Ray = None,
    wait: Wait = DEFAULT_WAIT,
    format: FormatOption = None,
    output: Output = None,
) -> None:
    """Bring an earlier release's index up to date. The facts come from the stored code, so no source is needed.

    Example: kernelindex upgrade --db corpus.duckdb
    """
    from ..indexer.merge import Totals
    from ..queries import Result

    with reporting(db, wait) as index:
        report = index.upgrade(workers=workers, ray=ray)
    emit(Result.of(report.sources, Totals._fields), format, output)
    if report.old_format < report.new_format:
        say(f"Migrated {db} from format {report.old_format} to {report.new_format}.")
    if report.sources:
        say(f"Read {sum(totals.read for totals in report.sources):,} rows again from their stored code.")
    if report.analyzed:
        say("Ran `analyze` again.")
    say(f"{db} is up to date.")
