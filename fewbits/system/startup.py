"""What a process that is ours alone sets up before its work: the command's, or a stage's."""

import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterator


def take_over() -> None:
    _spare_the_collector()
    if "OMP_WAIT_POLICY" not in os.environ:
        # An idle PyTorch thread spins for milliseconds by default, on a core that others may
        # need. Not spinning at all makes training three times slower on a virtual machine.
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands.
            signal.signal(number, _unwind)


@contextlib.contextmanager
def torch_for_training(threads: int) -> Iterator[None]:
    """Loads PyTorch so that each thread has its own share of the cores. On a busy machine the
    system would otherwise put two on one core, where each spins while it waits for the other."""
    chosen = {"OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY"} & os.environ.keys()
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if chosen or not 1 < threads <= len(cores):
        yield
        return
    shares = (",".join(map(str, cores[first::threads])) for first in range(threads))
    os.environ["OMP_PLACES"] = ",".join(f"{{{share}}}" for share in shares)
    try:
        importlib.import_module("torch")  # OpenMP reads the variable as it loads.
        yield
    finally:
        del os.environ["OMP_PLACES"]
        os.sched_setaffinity(0, cores)  # Threads that start later inherit this one's.


def _spare_the_collector() -> None:
    """Importing Numba or PyTorch makes a million objects that live until the end. By default the
    garbage collector walks them again and again, and once more on exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _unwind(number: int, _: object) -> None:
    """Ends as Ctrl-C does, so that partial files and copies of the data are removed."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # A closing terminal sends it twice.
    sys.exit(128 + number)
