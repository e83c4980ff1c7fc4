"""What a process that is ours alone sets up before its work: the command's, or a stage's."""

import atexit
import gc
import signal
import sys


def take_over() -> None:
    _spare_the_collector()
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands.
            signal.signal(number, _unwind)


def _spare_the_collector() -> None:
    """Importing Numba or PyTorch makes a million objects that live until the end. By default the
    garbage collector walks them again and again, and once more on exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _unwind(number: int, _: object) -> None:
    """Ends as Ctrl-C does, so that partial files and copies of the data are removed."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # A closing terminal sends it twice.
    sys.exit(128 + number)
