"""Threads for the compiled loops, which release the GIL. No result depends on their number."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

from fewbits.errors import FewbitsError
from fewbits.system import cores

Progress = Callable[[int], object]  # told how many more bytes or pixels are done


def quietly(_: int) -> None:
    """Progress that no one watches."""


def thread_count() -> int:
    if setting := os.environ.get("FEWBITS_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise FewbitsError(f"FEWBITS_THREADS is {setting!r}; set it to a whole number above 0")
        return int(setting)
    return cores.available()


def _submit[Item, Result](
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    try:
        for item in items:
            yield pool.submit(work, item)
    except FewbitsError as error:  # It waits its turn, so the results before it still arrive.
        failure: Future[Result] = Future()
        failure.set_exception(error)
        yield failure


def ordered_map[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    most: int = 16,
    cancel: Callable[[], None] = lambda: None,
) -> Iterator[Result]:
    """Like map, on up to `most` threads, reading only a little ahead. `cancel` is called at the
    end, however it comes, and should make running work stop."""
    threads = min(thread_count(), most)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for future in _submit(pool, work, items):
                pending.append(future)
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            cancel()
            pool.shutdown(cancel_futures=True)


def reporting_map[Item, Result](
    work: Callable[[Item, Progress], Result],
    items: Iterable[Item],
    progress: Progress,
    most: int = 16,
) -> Iterator[Result]:
    """For work that reports its progress, which is where it stops if it is no longer wanted."""
    stop = threading.Event()

    def report(done: int) -> None:
        if stop.is_set():
            raise CancelledError
        progress(done)

    return ordered_map(lambda item: work(item, report), items, most, stop.set)
