import json
import shutil

import pandas

from tests.pipeline.project import Project
from tests.samples import FEWBITS


def test_a_clone_with_no_data_or_cache_passes_until_its_lock_is_stale(finished, tmp_path):
    finished.run("git", "clone", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert "passed" in clone.run(*FEWBITS, "review", "main")
    clone.set("text.sample.prime=@you | `hi`")
    markdown = clone.run(*FEWBITS, "review", "main", fails=True)
    assert "dvc.lock does not match" in markdown and "`` @you \\| `hi` ``" in markdown


def test_a_regression_fails_the_review(project):
    """The base is made to look better than the run, as tiny models have no reliable order."""
    summary, rows = project.summary(), pandas.read_csv(project.root / "metrics/images.csv")
    summary["text"]["bits_per_byte"] /= 1.05
    summary["text"]["fast_bits_per_byte"] *= 1.05
    rows.loc[rows.beta == 0.1, "loss"] /= 1.1
    (project.root / "metrics/summary.json").write_text(json.dumps(summary))
    rows.to_csv(project.root / "metrics/images.csv", index=False)
    project.commit()
    project.run("git", "checkout", "HEAD~1", "--", "metrics")
    markdown = project.run(*FEWBITS, "review", "main", fails=True)
    assert "`text.bits_per_byte` is worse by more than 1%" in markdown
    assert "`digits.b0.1_z1.loss` is worse" in markdown
    assert "4.76% | better" in markdown and "dvc.lock" not in markdown


def test_a_workspace_that_only_needs_a_checkout_is_told_so(project, tmp_path):
    project.set("text.train.steps=9")
    project.repro("train_text")
    assert "dvc.lock does not match" in project.run(*FEWBITS, "review", "main", fails=True)
    project.repro("test_text")
    shutil.move(project.root / "out", tmp_path / "out")  # as in a pull request's check
    assert "dvc.lock does not match" in project.run(*FEWBITS, "review", "main", fails=True)
    shutil.move(tmp_path / "out", project.root / "out")
    project.run("git", "checkout", ".")
    markdown = project.run(*FEWBITS, "review", "main")
    assert "Run `dvc checkout`" in markdown and "dvc repro" not in markdown


def test_only_the_splits_seed_changes_the_test_set(project):
    before = project.read("metrics/test_sets.json")
    project.set("digits.enabled=false", "run.seed=1")
    assert not {"split_text", "split_photos", "baselines_text"} & set(project.repro())
    assert json.loads(before)["text"] == json.loads(project.read("metrics/test_sets.json"))["text"]
    project.set("photos.enabled=false", "run.split_seed=1")
    project.repro()
    markdown = project.run(*FEWBITS, "review", "main", fails=True)
    assert "`text` has another test set" in markdown and "`digits` are gone" in markdown
    assert "bits_per_byte" not in markdown and b"far" not in before
    assert "That was accepted" in project.run(*FEWBITS, "review", "main", "--accept")


def test_noise_leaves_the_results_alone_and_reaches_the_report(project):
    project.set("digits.enabled=false", "photos.enabled=false")
    project.repro(), project.commit()
    model = project.read("out/text/model.safetensors")
    project.run(*FEWBITS, "noise", "-n", "3")
    assert project.run("git", "status", "--short").split() == ["M", "metrics/noise.json"]
    assert project.read("out/text/model.safetensors") == model
    found = json.loads(project.read("metrics/noise.json"))
    assert len(set(found["metrics"]["text.bits_per_byte"]["values"])) > 1
    assert found["settings"]["text.model.hidden"] == 8 and "my t" not in str(found)
    assert project.repro() == ["tidy", "report"]
    assert b"Over 3 other seeds" in project.read("out/report/index.html")
