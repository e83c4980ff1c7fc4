import ast
import graphlib
import pkgutil
import re
from pathlib import Path

import pytest
import yaml

from fewbits.formats import methods
from fewbits.kernels import cache
from tests.imports import ROOT, closure, imported_by, path_of, stage_closure

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
FILES = [p.relative_to(ROOT) for top in ("fewbits", "stages") for p in (ROOT / top).rglob("*.py")]
HASHED = {stage["outs"][0]: name for name, stage in STAGES.items() if name.endswith("_code")}
KERNELS = [path for path in FILES if path_of("fewbits.kernels.jit") in imported_by(path)]
# A module may import from its own place, and from the layers before its own. * is one of HALVES.
HALVES = "text", "image", "lossless"
LAYERS = [
    "errors version project_files */limits units */sampling */grams */__init__",
    "system",
    "modelfile settings pictures */losses */augmenting",
    "weights builtin",
    "kernels formats data training */settings */networks",
    "coding params rasters",
    "*/exact */splitting",
    "*/engine */rounding",
    "*/floating */model",
    "*/codec",
    "*/notes",
    "*/training",
    "api evaluation retired */export",
    "report recipes",
    "bench experiments",
    "cli stages",
    "__init__ __main__",
]


def place(path):
    parts = path.with_suffix("").parts[path.parts[0] == "fewbits" :]
    half = parts[0] if parts[0] in HALVES else ""
    name = f"*/{parts[1]}" if half else parts[0]
    return next(n for n, layer in enumerate(LAYERS) if name in layer.split()), name, half


def code_of(name):
    deps = [Path(dep) for dep in STAGES[name]["deps"] if dep.startswith(("fewbits", "stages"))]
    assert all((ROOT / dep).exists() for dep in deps)
    listed = {path for path in FILES if any(map(path.is_relative_to, deps))}
    return listed.union(*(code_of(HASHED[dep]) for dep in STAGES[name]["deps"] if dep in HASHED))


def test_imports_point_one_way():
    for path in FILES:
        for other in imported_by(path):
            (layer, _, half), (their_layer, _, their_half) = place(path), place(other)
            assert their_layer < layer or place(other) == place(path), f"{path} imports {other}"
            assert len({half, their_half} - {""}) < 2, f"{path} imports {other}"
    graphlib.TopologicalSorter({path: imported_by(path) for path in FILES}).prepare()  # no cycle


@pytest.mark.parametrize("method", methods.METHODS, ids=methods.BY_NAME)
def test_a_method_is_whole_and_decodes_with_no_training_code(method):
    kind = method.kind
    assert methods.BY_NUMBER[method.number] == methods.BY_NAME[method.name] == method
    assert all(hasattr(pkgutil.resolve_name(method.coding), name) for name in ("encode", "decode"))
    assert all(callable(pkgutil.resolve_name(name)) for name in (kind.compare, kind.is_data))
    for name in (method.coding, kind.codec, kind.describe):
        used = {place(path)[1].removeprefix("*/") for path in closure(name.partition(":")[0])}
        assert not used & {"training", "data", "settings", "splitting", "export", "evaluation"}


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports(name):
    assert code_of(name) >= stage_closure(re.search(r"python -m (\S+)", STAGES[name]["cmd"])[1])


@pytest.mark.parametrize("name", [name for name in STAGES if re.match("train_(?!lossless)", name)])
def test_editing_other_code_retrains_nothing(name):
    """Its other input is the split, which gives the same bytes again. The lossless networks learn
    from what their engine sees, and so depend on it."""
    places, half = set(map(place, code_of(name))), "text" if "text" in name else "image"
    others = "kernels coding formats cli evaluation report pictures params */exact */codec */export"
    assert not {name for _, name, _ in places} & set(others.split())
    assert {each for _, _, each in places} == {"", half}
    assert sum(dep.startswith("out/") and dep not in HASHED for dep in STAGES[name]["deps"]) == 1


def test_only_the_report_depends_on_plotting_code():
    assert [name for name, stage in STAGES.items() if "report" in str(stage["deps"])] == ["report"]


def test_the_compile_cache_knows_every_file_that_a_kernel_is_made_from():
    needed = set(KERNELS).union(*map(imported_by, KERNELS))
    assert needed <= {path.relative_to(ROOT) for path in cache.sources()}


@pytest.mark.parametrize("path", KERNELS, ids=str)
def test_a_kernel_has_parentheses_wherever_a_shift_or_a_mask_meets_another_operator(path):
    lines = (ROOT / path).read_bytes().splitlines()
    for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
        if isinstance(node, ast.BinOp) and re.search("Shift|Bit", type(node.op).__name__):
            for side in (node.left, node.right):
                if isinstance(side, ast.BinOp) and type(side.op) is not type(node.op):
                    before = lines[side.lineno - 1][: side.col_offset].strip()[-1:]
                    after = lines[side.end_lineno - 1][side.end_col_offset :].strip()[:1]
                    assert (before or b"(", after or b")") == (b"(", b")"), f"line {side.lineno}"
