"""Who can read the copies of the data in out/ and in DVC's cache."""

import errno
import os
import stat
import sys
from pathlib import Path

import pytest

from fewbits.experiments.scaffold import create_project
from stages.common import run
from tests.pipeline.project import Project


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def root(tmp_path, monkeypatch):
    create_project(tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("FEWBITS_THREADS", "1")  # A stage sets it.
    monkeypatch.setattr(sys, "argv", ["stage", "--"])
    return tmp_path / "project"


def run_a_stage():
    ran = []
    run(lambda: ran.append(True))
    assert ran


def test_a_new_project_is_closed_before_its_first_command(root):
    assert [mode(root / name) for name in ("out", ".dvc/cache", ".dvc/tmp")] == [0o700] * 3


def test_make_closes_a_clone_before_anything_is_pulled(root, tmp_path):
    Project(root).run("git", "clone", ".", clone := tmp_path / "clone")
    Project(clone).run(
        "make", "setup", "-o", ".venv/installed", f"BIN={Path(sys.executable).parent}"
    )
    assert mode(clone / "out") == mode(clone / ".dvc/cache") == 0o700


@pytest.mark.parametrize(
    ("setting", "before", "after"),
    [
        ("dir = ../../cache", 0o755, 0o700),
        ("dir = ../../cache", 0o750, 0o750),
        ("", 0o755, 0o700),
        ("", 0o2775, 0o2775),
        ("shared = group", 0o755, 0o755),
    ],
)
def test_a_moved_cache_is_closed_unless_it_is_shared(root, tmp_path, setting, before, after):
    (cache := tmp_path / "cache").mkdir(), cache.chmod(before)
    (root / ".dvc/config.local").write_text(f"[cache]\n{setting}\n")
    if "dir" not in setting:
        (root / ".dvc/cache").mkdir(exist_ok=True), (root / ".dvc/cache").rmdir()
        (root / ".dvc/cache").symlink_to(cache)
    run_a_stage()
    assert (mode(cache), mode(root / "out")) == (after, 0o700)


def test_a_stage_runs_where_chmod_is_refused(root, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, "Operation not permitted")

    (root / "out").mkdir(exist_ok=True), (root / "out").chmod(0o755)
    monkeypatch.setattr(os, "chmod", refuse)
    run_a_stage()


def test_a_group_that_was_only_inherited_shares_nothing(root):
    root.chmod(0o2755), (root / "out").rmdir(), (root / "out").mkdir(0o755)
    run_a_stage()
    assert mode(root / "out") & 0o077 == 0
