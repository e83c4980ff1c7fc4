"""What every stage does before and after its own work."""

import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path

from fewbits import settings
from fewbits.settings import Branch, Run
from fewbits.system.console import EXPECTED, explain, show_notices
from fewbits.system.privacy import close_project
from fewbits.system.startup import openmp_places, take_over
from stages import warm


def run(main: Callable[..., None], branch: str = "") -> None:
    """Calls main, filling each parameter by its annotation: a Run or a Branch from params.yaml, and
    others from the command line, where the outputs follow "--". A script that serves several
    branches is told which by its first word."""
    take_over()
    show_notices()
    words, mark = sys.argv[1:], sys.argv.index("--") - 1
    inputs, outputs = words[:mark], [Path(word) for word in words[mark + 1 :]]
    kinds = [each.annotation for each in inspect.signature(main).parameters.values()]
    try:
        values = settings.read()
        sections: dict[type, object] = {Run: (common := settings.section(Run, values, "run"))}
        os.environ["FEWBITS_THREADS"] = str(common.threads)
        # PyTorch reads the first as it loads, unless it is loaded already.
        os.environ["OMP_NUM_THREADS"] = str(common.threads)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(common.threads)
        warm.start(openmp_places(common.threads))
        close_project()
        for output in outputs:
            output.parent.mkdir(parents=True, exist_ok=True)
        for kind in (kind for kind in kinds if issubclass(kind, Branch)):
            sections[kind] = section = settings.section(kind, values, branch or inputs.pop(0))
            if not section.enabled:  # DVC insists on outputs, and warns of empty ones.
                for output in outputs:
                    output.write_text("off\n")
                return
        given = iter([*inputs, *outputs])
        main(*(sections.get(kind) or kind(next(given)) for kind in kinds))
    except EXPECTED as error:
        sys.exit(f"Error: {explain(error)}")


def checkpoints() -> Path:
    """In the project's own folder, also from inside a queued experiment's temporary one."""
    root = Path(os.environ.get("DVC_ROOT", "."))
    return Path(os.environ.get("FEWBITS_CHECKPOINTS") or root / ".checkpoints")
