"""Which of the project's files a module imports, found without running it."""

import ast
import functools
from pathlib import Path

from fewbits.formats.methods import METHODS

ROOT = Path(__file__).parent.parent


def path_of(module):
    stem = Path(*module.split("."))
    found = (path for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return next((path for path in found if (ROOT / path).is_file()), None)


@functools.cache
def imported_by(path):
    """Imports inside functions count too."""
    modules = set()
    for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = {f"{node.module}.{alias.name}" for alias in node.names}
            modules |= {name if path_of(name) else node.module for name in names}
    return {path_of(module) for module in modules} - {None}


def closure(module):
    found, waiting = set(), {path_of(module)}
    while waiting:
        found.add(path := waiting.pop())
        packages = {path_of(".".join(folder.parts)) for folder in path.parents[:-1]} - {None}
        # The top package imports the API only when a program asks for it by name.
        lazy = {Path("fewbits/api.py")} if path == Path("fewbits/__init__.py") else set()
        waiting |= (imported_by(path) | packages) - lazy - found
    return found


def matters(path):
    """Whether a file could change a result: these only start a stage, or hold just a docstring."""
    if str(path) in ("stages/__init__.py", "stages/warm.py", "fewbits/__init__.py"):
        return False
    return len(ast.parse((ROOT / path).read_bytes()).body) > 1


def stage_closure(module):
    """A stage that tests a model also loads the methods for that kind of model, by name."""
    named = [m.coding for m in METHODS if module.startswith(f"stages.test_{m.kind.name}")]
    found = closure(module).union(*(closure(name.partition(":")[0]) for name in named))
    return set(filter(matters, found))
