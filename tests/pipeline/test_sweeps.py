import contextlib
import os
import signal
import sys
import time

import pandas
import psutil
from distributed import LocalCluster

FEWBITS = sys.executable, "-m", "fewbits"


def edit(project, name, old, new):
    source = (project.root / name).read_text()
    assert old in source
    (project.root / name).write_text(source.replace(old, new))


def spy_on_training(project, log, fail_at=None):
    """Each digits cell notes its β in `log` once it is trained."""
    note = f"assert beta != {fail_at}, 'no luck'; open({str(log)!r}, 'a').write(f'{{beta}} ')"
    edit(project, "stages/train_images.py", "    records.write", f"    {note}\n    records.write")


def test_a_queue_runs_its_own_code_with_a_tiny_beta(project, tmp_path):
    project.run("dvc", "add", "my téxt", "data/digits.npy")
    project.commit()
    edit(
        project,
        "fewbits/report/metrics.py",
        '"model_bytes": text.test.model.bytes',
        '"model_bytes": 7',
    )
    project.run("dvc", "exp", "run", "--queue", "-S", "digits.betas=[0.000001],[0.1],[-1]")
    project.run("git", "checkout", "fewbits")
    project.run("dvc", "exp", "run", "--run-all", "--jobs", "2", fails=None)
    project.run(*FEWBITS, "gather")
    table = pandas.read_csv(project.root / "out/experiments/table.csv")
    (error,) = table[table["digits.betas"] == "[-1]"].error
    assert "digits.betas" in error and "greater than 0" in error
    table = table[table.error.isna()]
    assert set(table["digits.betas"]) == {"[1.0, 0.1]", "[0.1]", "[1e-06]"}
    assert list(table["text.model_bytes"][1:]) == [7, 7]
    assert project.read("out/experiments/plot.png").startswith(b"\x89PNG")


def test_a_sweep_names_a_failed_cell_and_matches_repro(project, finished, tmp_path):
    spy_on_training(project, log := tmp_path / "log", fail_at=5)
    project.set("digits.betas=[5, 0.1]")
    output = project.run(*FEWBITS, "sweep", "-j", "2", fails=True)
    assert "FAILED: train_digits@5-1" in output and "no luck" in output
    project.set("digits.betas=[0.1]")
    project.run(*FEWBITS, "sweep", "-j", "2")
    assert sorted(log.read_text().split()) == ["0.01", "0.1"] and project.is_current()
    model = "out/digits/b0.1_z1/model.safetensors"
    assert project.read(model) == finished.read(model)


def training_worker(cluster):
    for nanny in cluster.workers.values():
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(nanny.pid).children(recursive=True)
            if any("stages.train_images" in child.cmdline() for child in family):
                return [nanny.pid, *(child.pid for child in family)]
    return []


def test_a_dask_sweep_outlives_a_killed_worker(project, finished, tmp_path):
    spy_on_training(project, log := tmp_path / "log")
    project.set("digits.betas=[0.1]")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        command = *FEWBITS, "sweep", "--scheduler", cluster.scheduler_address
        with project.start(*command) as sweep:
            while not (victims := training_worker(cluster)) and sweep.poll() is None:
                time.sleep(0.05)
            for pid in victims:
                os.kill(pid, signal.SIGKILL)
            output = sweep.stdout.read()
    assert victims and sweep.returncode == 0, output
    assert sorted(log.read_text().split()) == ["0.01", "0.1"] and project.is_current()
    model = "out/digits/b0.1_z1/model.safetensors"
    assert project.read(model) == finished.read(model)


def test_a_frozen_stage_is_not_recorded_as_run(project):
    edit(project, "dvc.yaml", "  train_text:\n", "  train_text:\n    frozen: true\n")
    project.set("text.train.steps=9")
    project.run(*FEWBITS, "sweep", "train_text")
    project.run("git", "checkout", "dvc.yaml")
    assert project.repro("train_text") == ["train_text"]


def test_a_sweep_that_is_ended_ends_its_stages(project):
    project.set("text.train.steps=20000")
    with project.start(*FEWBITS, "sweep", "train_text") as sweep:
        stages = []
        while not stages and sweep.poll() is None:
            time.sleep(0.1)
            family = psutil.Process(sweep.pid).children(recursive=True)
            stages = [each for each in family if "stages.train_text" in each.cmdline()]
        sweep.terminate()
        assert stages and not psutil.wait_procs(stages, 15)[1]
