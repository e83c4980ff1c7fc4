"""Some libraries only log what went wrong."""

import contextlib
import logging
import threading
from collections.abc import Iterator

from fewbits.errors import FewbitsError


@contextlib.contextmanager
def heeded(library: str) -> Iterator[None]:
    """Its errors in this thread are raised at the end, and its warnings are dropped."""
    logger, thread, errors = logging.getLogger(library), threading.get_ident(), []

    def is_another_threads(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.ERROR:
            errors.append(record.getMessage().rpartition("> ")[2])
        return record.thread != thread

    logger.addFilter(is_another_threads)
    try:
        yield
    finally:
        logger.removeFilter(is_another_threads)
    if errors:
        raise FewbitsError(f"the file is damaged ({errors[0]})")
