import json
from pathlib import Path

from fewbits import params
from tests.pipeline.project import Project
from tests.samples import PLAYS


def test_a_project_for_ones_own_text(cli):
    Path("my logs").mkdir(), Path("my logs/modern-a.txt").write_bytes(PLAYS[:9000])
    cli("init", "new", "--text", "missing", fails="check the path")
    cli("init", "my logs/new", "--text", "my logs", fails="part of the data")
    cli("init", "new", "--text", "my logs")
    chosen, project = params.load(Path("new/params.yaml")), Project(Path("new").resolve())
    assert [name for name, branch in chosen.branches.items() if branch.enabled] == ["text"]
    assert b"# of training" in project.read("params.yaml") and len(project.read("README.md")) < 900
    project.set("run.threads=1", "text.train.steps=8", "text.model.hidden=8")
    output = project.run("dvc", "repro")
    assert "WARNING" not in output and "train_photos" not in output
    assert json.loads(project.read("metrics/summary.json")).keys() == {"text"}
