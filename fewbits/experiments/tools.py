"""Running git and DVC."""

import os
import subprocess
import sys
from pathlib import Path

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
