import re
from pathlib import Path

import pytest
import yaml

from tests.imports import ROOT, closure, imported_by

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
# A module may import from its own folder and from the layers before its own. Any module that is
# not named here is in the first.
LAYERS = [
    {"coding", "data"},
    {"text", "image"},
    {"api", "training", "evaluation"},
    {"report"},
    {"experiments"},
    {"cli", "stages"},
    {"__main__"},
]


def place(path):
    name = Path(path.parts[path.parts[0] == "fewbits"]).stem
    return next(((n, name) for n, layer in enumerate(LAYERS, 1) if name in layer), (0, ""))


def test_imports_point_one_way():
    for folder in ("fewbits", "stages"):
        for path in (path.relative_to(ROOT) for path in (ROOT / folder).rglob("*.py")):
            if path != Path("fewbits/__init__.py"):
                for other in imported_by(path):
                    allowed = place(other)[0] < place(path)[0] or place(other) == place(path)
                    assert allowed, f"{path} imports {other}"


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports_and_no_other(name):
    module = re.search(r"python -m (\S+)", STAGES[name]["cmd"])[1]
    listed = set()
    for dep in STAGES[name]["deps"]:
        if dep.startswith(("fewbits", "stages")):
            listed |= {path.relative_to(ROOT) for path in (ROOT / dep).rglob("*.py")} or {Path(dep)}
    assert listed == closure(module)


def test_only_the_report_depends_on_plotting_code():
    assert [name for name, stage in STAGES.items() if "report" in str(stage["deps"])] == ["report"]
