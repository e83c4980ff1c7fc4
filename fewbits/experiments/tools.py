"""Running git and DVC."""

import contextlib
import os
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import psutil

from fewbits.errors import FewbitsError


def git(*arguments: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, check=False)
    if done.returncode:
        raise FewbitsError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


def stage_path() -> str:
    """Stages call `python`, so this interpreter comes first on their path."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def last_lines(output: str, count: int = 6) -> str:
    return "\n".join(output.strip().splitlines()[-count:])


def dvc(
    *arguments: str, cwd: Path | None = None, **variables: str
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-m", "dvc", *arguments],
        cwd=cwd,
        env=os.environ | variables | {"PATH": stage_path()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def require_project() -> None:
    if not Path("dvc.yaml").is_file():
        raise FewbitsError(
            "there is no dvc.yaml here; go to a project's folder, or run `fewbits init`"
        )


class Children:
    """Runs commands from several threads, and stops them all when its block ends."""

    def __init__(self, threads: int) -> None:
        self.pool, self._started = ThreadPoolExecutor(threads), list[subprocess.Popen[str]]()
        self._guard, self._ended = threading.Lock(), False

    def run(self, command: str | list[str], **options: Any) -> tuple[int, str]:
        """The exit status, and all that it printed."""
        with self._guard:
            if self._ended:
                raise CancelledError
            options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
            self._started.append(child := subprocess.Popen(command, **options))
        output, _ = child.communicate()
        return child.returncode, output

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._guard:
            self._ended = True
            for child in (each for each in self._started if each.poll() is None):
                with contextlib.suppress(psutil.Error):  # A shell would not pass the signal on.
                    shell = psutil.Process(child.pid)
                    for process in (shell, *shell.children(recursive=True)):
                        with contextlib.suppress(psutil.Error):
                            process.terminate()
        self.pool.shutdown(cancel_futures=True)
