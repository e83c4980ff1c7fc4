import os
import signal
import time

import pytest

import fewbits
from tests.pipeline.project import Project


def test_only_what_changed_runs_again(project):
    assert project.repro() == []
    with (project.root / "fewbits/report/figures.py").open("a") as file:
        file.write("# edited\n")
    project.set("digits.betas=[1.0, 0.1, 3]")
    assert project.repro() == [
        *(f"{step}_digits@3-1" for step in ("train", "export", "test")),
        "tidy",
        "report",
    ]
    assert project.betas() == {1, 0.1, 3}
    project.set("digits.betas=[0.1]")
    assert project.repro() == ["tidy", "report"] and project.betas() == {0.1}
    assert len(list(project.root.glob("out/results/digits/b*_z*"))) == 1 and project.is_current()


def test_users_data_stays_out_of_git_and_the_page(finished):
    tracked = finished.run("git", "ls-files")
    assert "my t" not in tracked and "digits.npy" not in tracked and "out/" not in tracked
    finished.run(
        "git", "grep", "--quiet", "-e", "SECRET", "-e", "The ", "--", "metrics", fails=True
    )
    page = finished.read("out/report/index.html").decode()
    assert 'class="passage"' not in page and 'class="viewer"' not in page and "téxt" not in page
    assert "report.show_own_data" in page
    assert not any((finished.root / name).stat().st_mode & 0o077 for name in ("out", ".dvc/cache"))


@pytest.mark.parametrize("branch", ["text", "photos", "lossless"])
def test_each_branch_can_be_switched_off(project, branch):
    project.set(f"{branch}.enabled=false")
    for path in project.root.glob(f"stages/[!s]*_{branch.replace('photos', 'images')}.py"):
        spy = f"assert {branch!r} not in __import__('os').environ['DVC_STAGE']\n"
        path.write_text(spy + path.read_text())
    assert "WARNING" not in project.run("dvc", "repro")
    assert project.summary().keys() == {"text", "digits", "photos", "lossless"} - {branch}
    assert f"<h2>{branch.title()}</h2>".encode() not in project.read("out/report/index.html")


def test_bad_data_stops_the_run_before_any_training(project):
    (project.root / "empty").mkdir()
    project.set("photos.data=empty", "text.train.steps=9")
    output = project.run("dvc", "repro", fails=True)
    assert "empty has no images" in output and "train_text" not in output


def test_a_killed_training_resumes_to_the_same_model(project):
    project.set("text.train.steps=500")
    project.repro("train_text")
    unbroken = project.read("out/text/network.safetensors")
    with project.start("dvc", "repro", "--force", "--single-item", "train_text") as process:
        while not any(project.root.glob(".checkpoints/*.safetensors")) and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    assert "Resuming from" in project.run("dvc", "repro", "--force", "--single-item", "train_text")
    assert project.read("out/text/network.safetensors") == unbroken


def test_a_colleague_gets_the_same_models_and_retrains_nothing(project, tmp_path):
    project.run("dvc", "add", "my téxt", "data/digits.npy")
    project.run("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    project.run("dvc", "push")
    project.commit()
    project.run("git", "clone", ".", tmp_path / "clone")
    clone, model = Project(tmp_path / "clone"), "out/text/model.safetensors"
    assert "text.bits_per_byte" in clone.run("dvc", "metrics", "diff", "HEAD~2")
    clone.run("dvc", "plots", "diff", "HEAD~1")
    clone.run("dvc", "pull")
    assert clone.repro() == []
    coded = fewbits.load(project.root / model).compress(b"to be or not to be")
    assert fewbits.load(clone.root / model).decompress(coded) == b"to be or not to be"
