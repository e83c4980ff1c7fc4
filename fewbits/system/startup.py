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


def _shares(threads: int) -> list[list[int]]:
    """Of the cores, one for each thread; or none, if the user has placed the threads."""
    placed = {"OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY"} & os.environ.keys()
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    return (
        []
        if placed or not 1 < threads <= len(cores)
        else [cores[n::threads] for n in range(threads)]
    )


def openmp_places(threads: int) -> dict[str, str]:
    """Variables for loading PyTorch, which give each thread its own share of the cores. On a busy
    machine the system would otherwise put two on one core, where each waits for the other."""
    places = ",".join(f"{{{','.join(map(str, share))}}}" for share in _shares(threads))
    return {"OMP_PLACES": places} if places else {}


@contextlib.contextmanager
def torch_for_training(threads: int) -> Iterator[None]:
    if not (shares := _shares(threads)):
        yield
        return
    os.environ |= openmp_places(threads)
    try:
        importlib.import_module("torch")
        os.sched_setaffinity(0, shares[0])
        yield
    finally:
        del os.environ["OMP_PLACES"]
        os.sched_setaffinity(0, set().union(*shares))  # Later threads inherit this one's.


def _spare_the_collector() -> None:
    """Importing Numba or PyTorch makes a million objects that live until the end. By default the
    garbage collector walks them again and again, and once more on exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _unwind(number: int, _: object) -> None:
    """Ends as Ctrl-C does, so that partial files and copies of the data are removed."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # A closing terminal sends it twice.
    sys.exit(128 + number)
