"""What every stage does before and after its own work."""

import inspect
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fewbits.base import files, params
from fewbits.base.console import EXPECTED, explain, show_notices
from fewbits.base.startup import take_over


def run(main: Callable[..., None], branch: str | None = None) -> None:
    """Calls main(params, *arguments), converting each argument by its annotation. The stage's
    outputs come last on the command line, after "--"."""
    take_over()
    show_notices()
    words, mark = sys.argv[1:], sys.argv.index("--") - 1
    kinds = [each.annotation for each in inspect.signature(main).parameters.values()][1:]
    try:
        chosen = params.load()
        os.environ["FEWBITS_THREADS"] = str(chosen.run.threads)
        outputs = [Path(word) for word in words[mark + 1 :]]
        for output in outputs:
            output.parent.mkdir(parents=True, exist_ok=True)
        _keep_private()
        if branch and not getattr(chosen, branch).enabled:
            for output in outputs:  # DVC cannot skip a stage, and insists on its outputs.
                output.touch()
            return
        main(
            chosen,
            *(kind(word) for kind, word in zip(kinds, [*words[:mark], *outputs], strict=True)),
        )
    except EXPECTED as error:
        sys.exit(f"Error: {explain(error)}")


def _root() -> Path:
    """The project's own folder, also from inside a queued experiment's temporary one."""
    return Path(os.environ.get("DVC_ROOT", "."))


def _keep_private() -> None:
    """These hold copies of the data, which other users of the machine may not be meant to read."""
    for folder in (Path("out"), _root() / ".dvc/cache"):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)


def checkpoints() -> Path:
    return Path(os.environ.get("FEWBITS_CHECKPOINTS") or _root() / ".checkpoints")


def write_json(path: Path, value: Any) -> None:
    files.write(path, json.dumps(value, allow_nan=False).encode())
