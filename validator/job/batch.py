"""Judges a batch of rows on several threads."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence

from ..records import Task
from .pool import Judged


def judge_all(judge: Callable[[Task], Judged], feeds: Sequence[Iterator[Task]]) -> Iterator[Judged]:
    """Call `judge` for the tasks of each of `feeds` on a thread of its own. Yield the results as they complete.

    Feeds may share their tasks, as only one is advanced at a time. If the caller stops early, no further task starts.
    The threads end with their present task or with its workers.
    """
    lock, stopped = threading.Lock(), threading.Event()
    finished: queue.SimpleQueue[Judged | BaseException | None] = queue.SimpleQueue()

    def serve(feed: Iterator[Task]) -> None:
        try:
            while not stopped.is_set():
                with lock:
                    task = next(feed, None)
                if task is None:
                    break
                finished.put(judge(task))
            finished.put(None)
        except BaseException as error:
            finished.put(error)

    try:
        for feed in feeds:
            threading.Thread(target=serve, args=(feed,), daemon=True).start()
        for _ in feeds:
            while (result := finished.get()) is not None:
                if isinstance(result, BaseException):
                    raise result
                yield result
    finally:
        stopped.set()
