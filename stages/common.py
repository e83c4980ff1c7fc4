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
from fewbits.base.privacy import close_project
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
        close_project()
        outputs = [Path(word) for word in words[mark + 1 :]]
        for output in outputs:
            output.parent.mkdir(parents=True, exist_ok=True)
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


def checkpoints() -> Path:
    """In the project's own folder, also from inside a queued experiment's temporary one."""
    root = Path(os.environ.get("DVC_ROOT", "."))
    return Path(os.environ.get("FEWBITS_CHECKPOINTS") or root / ".checkpoints")


def write_json(path: Path, value: Any) -> None:
    files.write(path, json.dumps(value, allow_nan=False).encode())
