import pytest
from filelock import FileLock

from tests.pipeline.project import Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """Built once for all of pytest's workers. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "finished"
    with FileLock(folder.with_suffix(".lock")):
        return Project(folder / "project") if folder.exists() else Project.create(folder)


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "project")
