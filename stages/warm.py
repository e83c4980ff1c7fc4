"""Starts a stage as a fork of a process that has imported the large libraries already.

Importing them takes longer than many a stage's work. The first stage of a DVC run starts that
process, which ends with the run. It holds none of the project's code, so none can be stale, and a
fork takes its stage's arguments, folder, variables and standard streams.
FEWBITS_COLD=1 turns this off.
"""

import contextlib
import os
import socket
import struct
import sys
import zlib

_LIBRARIES = (
    *("dvc.config", "yaml", "pydantic.main", "pydantic.type_adapter", "tqdm", "safetensors.torch"),
    *("torch.optim.adam", "numba.cpython.builtins", "PIL.ImageCms"),
)
# Only the last stages need these, so they load while the first ones work.
_LATER = "scipy.interpolate", "matplotlib.figure", "matplotlib.backends.backend_agg", "jinja2"
# Libraries read these as they load, so a stage that sets one otherwise must load its own.
_READ_ON_LOAD = "ATEN", "CUDA", "GOMP", "LD_", "MKL", "NUMBA", "OMP", "ONEDNN", "OPENBLAS", "PYTHON"
_FORKED = "FEWBITS_COLD"


def _owner() -> int:
    """The nearest ancestor that is not itself part of the stage: DVC, or `fewbits sweep`."""
    pid = os.getppid()
    while True:
        with open(f"/proc/{pid}/environ", "rb") as variables, open(f"/proc/{pid}/stat") as status:
            if b"\0DVC_STAGE=" not in b"\0" + variables.read():
                return pid
            pid = int(status.read().rpartition(")")[2].split()[1])


def _meeting_place() -> str:
    """Empty unless this is a stage that may start warm."""
    wanted = "DVC_STAGE" in os.environ and not os.environ.get(_FORKED) and sys.platform == "linux"
    if wanted and sys.orig_argv[1:2] == ["-m"] and sys.orig_argv[2].startswith("stages."):
        read = sorted(item for item in os.environ.items() if item[0].startswith(_READ_ON_LOAD))
        setting = zlib.crc32(repr((sys.executable, os.sched_getaffinity(0), read)).encode())
        with contextlib.suppress(OSError):
            return f"fewbits-{setting}-{_owner()}"
    return ""


_PLACE = _meeting_place()


def _is_ours(link: socket.socket) -> bool:
    """Any user can reach a socket that has no file."""
    _, user, _ = struct.unpack("3I", link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


def hand_over() -> None:
    """Ends this process as its fork ends. Returns only if no warm process is ready."""
    if not _PLACE:
        return
    with socket.socket(socket.AF_UNIX) as link:
        if link.connect_ex(f"\0{_PLACE}") or not _is_ours(link):
            return
        import marshal
        import signal

        socket.send_fds(link, [b"\0"], [0, 1, 2])
        link.sendall(marshal.dumps((sys.orig_argv[2:], os.getcwd(), dict(os.environ))))
        # A fork ends when its link does. After Ctrl-C, this waits for it to clean up.
        signal.signal(signal.SIGINT, lambda *_: link.shutdown(socket.SHUT_WR))
        if not (status := link.recv(1)):
            sys.exit("Error: the stage was killed or crashed; it may have run out of memory")
        os._exit(status[0])


def start(variables: dict[str, str]) -> None:
    """Starts the warm process, with these variables for its libraries, unless there is one."""
    if not _PLACE or os.environ.get(_FORKED):
        return
    import subprocess

    with socket.socket(socket.AF_UNIX) as door, contextlib.suppress(OSError):
        door.bind(f"\0{_PLACE}")
        cores = map(str, os.sched_getaffinity(0))
        command = sys.executable, "-P", __file__, str(door.fileno()), _PLACE.split("-")[-1], *cores
        quiet = subprocess.DEVNULL
        subprocess.Popen(
            command,
            0,
            None,
            quiet,
            quiet,
            quiet,
            pass_fds=[door.fileno()],
            env=os.environ | variables,
        )


def _serve(door: socket.socket, owner: int, cores: list[int]) -> None:
    import gc
    import importlib
    import select
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    for name in _LIBRARIES:
        importlib.import_module(name)
    importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()
    os.sched_setaffinity(0, cores)  # OpenMP narrows it as it loads.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Forks report to their stages, not to us.
    door.listen()
    later = list(_LATER)
    while os.path.exists(f"/proc/{owner}"):
        if not select.select([door], [], [], 0.2)[0]:
            if later:
                importlib.import_module(later.pop(0))
            continue
        with door.accept()[0] as link:
            gc.freeze()
            if _is_ours(link) and not os.fork():
                gc.enable()
                door.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                try:
                    link.sendall(bytes([_run_stage(link) % 256]))
                finally:
                    os._exit(0)


def _run_stage(link: socket.socket) -> int:
    import marshal
    import runpy
    import signal
    import threading
    import traceback

    for number, descriptor in enumerate(socket.recv_fds(link, 1, 3)[1]):
        os.dup2(descriptor, number)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    sys.argv, folder, variables = marshal.load(link.makefile("rb"))
    os.chdir(folder)
    sys.path.insert(0, folder)
    os.environ.clear()
    os.environ |= variables | {_FORKED: "1"}

    def end_with_the_stage() -> None:
        with contextlib.suppress(OSError):
            link.recv(1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_the_stage, daemon=True).start()
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    else:
        return 0
    return 1


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), list(map(int, sys.argv[3:])))
