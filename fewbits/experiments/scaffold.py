"""`fewbits init`: a new project, from the files of this one."""

import shutil
from pathlib import Path

from fewbits import project_files
from fewbits.errors import FewbitsError
from fewbits.experiments.tools import git
from fewbits.system.privacy import close_project


def create_project(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FewbitsError(f"{folder} is not an empty folder; name a new one")
    if not shutil.which("git"):
        raise FewbitsError("git is not installed, and DVC needs it; install git")
    places = {path: path.relative_to(project_files.ROOT) for path in project_files.listing()}
    for path in project_files.files_under(project_files.PACKAGE):
        if not path.is_relative_to(project_files.PACKAGE / "project"):
            places[path] = path.relative_to(project_files.PACKAGE.parent)
    for source, place in places.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / place)  # not its mode: the install may be read-only
    (folder / ".ci/run").chmod(0o755)
    close_project(folder)
    git("init", "--initial-branch=main", cwd=folder)
    git("add", "--force", ".", cwd=folder)
    # `dvc exp run` needs a first commit, even where git does not yet know the user.
    known = git("config", "--default=", "user.email", cwd=folder).strip()
    identity = () if known else ("-c", "user.name=fewbits", "-c", "user.email=fewbits@localhost")
    git(*identity, "commit", "--message=Start a fewbits project", cwd=folder)
