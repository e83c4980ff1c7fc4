"""What a process that is ours alone can do to start and end sooner."""

import atexit
import gc


def spare_the_collector() -> None:
    """Importing Numba or PyTorch makes a million objects that live until the end. By default the
    garbage collector walks them again and again, and once more on exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
