"""The methods of `Index` that run code, and that give the results of earlier runs."""

from typing import TYPE_CHECKING, Unpack

from ..store import reading
from .base import IndexBase
from .options import SettingsOptions, as_settings
from .runs import Runs

if TYPE_CHECKING:
    from ..validator.job import ValidationReport


class ValidationMethods(IndexBase):
    """The commands `validate`, `reproduce` and `runs`."""

    def validate(
        self,
        backend: str = "auto",
        *,
        where: str | None = None,
        shard: str | None = None,
        again: bool = False,
        workers: int | None = None,
        ray: str | None = None,
        memory_limit: float | None = None,
        **settings: Unpack[SettingsOptions],
    ) -> "ValidationReport":
        """Execute the rows' code in worker processes, and store a verdict for each. An interrupted call resumes.

        Args:
            backend: `gpu`, `interpreter`, `compile`, or `auto` for the GPU if there is one and else the interpreter.
            where: A SQL condition on the columns of `entries` and `verdicts`.
            shard: `I/N`, to judge only part I of N.
            again: Also judge the rows that have a verdict under the same settings and environment.
            workers: The number of processes. The default is one for each core, up to 16 for each GPU.
            ray: The address of a Ray cluster to work on.
            memory_limit: Gigabytes for each worker.
            settings: The command's other flags, such as `timeout=30` or `tf32=True`.

        Returns:
            The run's id, and the number of entries with each status.
        """
        from ..validator import job

        with self._job():
            self._warn_of(where)
            return job.validate(
                self.path,
                as_settings(backend, settings),
                where=where,
                shard=shard,
                workers=workers,
                ray=ray,
                again=again,
                memory_limit=memory_limit and memory_limit * 1e9,
                wait=self.wait,
                progress=self._progress,
                notice=self._notice,
            )

    def reproducer(self, entry: str | int, *, repaired: bool = False) -> str:
        """Return a script that compares the two sides of `entry`, and needs only torch and Triton.

        Args:
            entry: As for `Index.entry`.
            repaired: Test the repair that `validate` stored, in place of the published code.
        """
        from .scripts import entry_script

        with reading(self.path, self.wait) as con:
            return entry_script(con, str(entry), repaired)

    @property
    def runs(self) -> Runs:
        """The validation runs: their history, differences, export and import."""
        return Runs(self.path, self.wait)
