import os
import re
import subprocess
from pathlib import Path

import pytest

from fewbits.base import params
from tests.pipeline.project import VARIABLES
from tests.samples import ROOT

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


def test_the_documented_settings_are_valid():
    settings = re.findall(r"-S '?([\w.]+=(?:\[[^]]*\]|[^\s',]+))", examples("experiments.md", "sh"))
    assert len(settings) > 20
    params.load(ROOT / "params.yaml", settings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists() or "metrics" in target, target  # A new project has no results yet.
        if anchor:
            titles = re.findall("(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
