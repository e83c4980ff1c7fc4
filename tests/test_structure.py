import re
from pathlib import Path

import pytest
import yaml

from tests.imports import ROOT, closure, imported_by

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
# A module may import from its own folder, and from the layers before its own.
LAYERS = [
    {"base", "template", "version"},
    {"kernels", "formats", "pictures", "tables"},
    {"coding", "vae", "data"},
    {"text", "image"},
    {"api", "training", "evaluation"},
    {"report"},
    {"experiments"},
    {"cli", "stages"},
    {"__main__"},
]


def place(path):
    name = Path(path.parts[path.parts[0] == "fewbits"]).stem
    return next((n, name) for n, layer in enumerate(LAYERS) if name in layer)


def test_imports_point_one_way():
    for folder in ("fewbits", "stages"):
        for path in (path.relative_to(ROOT) for path in (ROOT / folder).rglob("*.py")):
            if path != Path("fewbits/__init__.py"):
                for other in imported_by(path):
                    allowed = place(other)[0] < place(path)[0] or place(other) == place(path)
                    assert allowed, f"{path} imports {other}"


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports(name):
    module = re.search(r"python -m (\S+)", STAGES[name]["cmd"])[1]
    listed = set()
    for dep in STAGES[name]["deps"]:
        if dep.startswith(("fewbits", "stages")):
            listed |= {path.relative_to(ROOT) for path in (ROOT / dep).rglob("*.py")} or {Path(dep)}
    assert listed >= closure(module)
    if name.startswith("train"):  # These are slow, so an edit elsewhere must not start them.
        assert {path.parts[1] for path in listed - closure(module)} <= {"base"}


def test_only_the_report_depends_on_plotting_code():
    assert [name for name, stage in STAGES.items() if "report" in str(stage["deps"])] == ["report"]
