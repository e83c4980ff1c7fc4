import itertools
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from fewbits import params
from fewbits.formats.methods import BY_NUMBER
from tests.pipeline.project import VARIABLES
from tests.samples import FEWBITS, GOLDEN, PLAYS, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def examples(page, language):
    return "\n".join(re.findall(f"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text()))


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    script, variables = examples("cli.md", "sh"), os.environ | VARIABLES | {"OMP_NUM_THREADS": "1"}
    script = script.replace("--set", "--set run.threads=1 --set")  # Other tests share the cores.
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], env=variables, check=True)
    for page in ("api.md", "format.md"):
        exec(examples(page, "python"), {})
    assert all(map(os.path.exists, ("coast.png.decoded.png", "my-project/dvc.yaml", "coast.webp")))


PRESETS = re.findall(r"dvc exp run((?:.*\\\n)*.*)", examples("experiments.md", "sh"))


@pytest.mark.parametrize("preset", PRESETS, ids=range(len(PRESETS)))
def test_each_documented_run_has_valid_settings(preset):
    words = shlex.split(preset.replace("\\\n", ""), comments=True)
    settings = [word for flag, word in itertools.pairwise(words) if flag == "-S"]
    firsts = [re.sub(r"(=[^[,]*),.*", r"\1", setting) for setting in settings]  # of a queue's list
    assert params.load(ROOT / "params.yaml", firsts) != params.load(ROOT / "params.yaml")


def test_the_example_of_a_method_works(tmp_path):
    shutil.copytree(ROOT / "fewbits", tmp_path / "fewbits")
    code, record = re.findall("(?s)```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text())[:2]
    (tmp_path / "fewbits/text/codec/counting.py").write_text(code)
    table = tmp_path / "fewbits/formats/methods.py"
    free = min(set(range(128)) - BY_NUMBER.keys())
    record = record.replace("    7,", f"    {free},").replace('"counting"', '"example"')
    table.write_text(table.read_text().replace("METHODS = (\n", f"METHODS = (\n{record}"))

    def fewbits(*arguments, data):
        return subprocess.check_output((*FEWBITS, *arguments), input=data, cwd=tmp_path)

    coded = fewbits("compress", "--example", "-m", GOLDEN / "lstm.safetensors", data=PLAYS[:3000])
    assert len(coded) < 2200 and b"method: example" in fewbits("info", "-", data=coded)
    assert fewbits("decompress", data=coded) == PLAYS[:3000]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists() or "metrics" in target, target  # A new project has no results yet.
        if anchor:
            titles = re.findall("(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
