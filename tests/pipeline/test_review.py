import json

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
