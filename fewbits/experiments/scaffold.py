"""`fewbits init`: a new project, from the files of this one."""

import shutil
from pathlib import Path

from fewbits import template
from fewbits.base.errors import FewbitsError
from fewbits.base.privacy import close_project
from fewbits.experiments.tools import git


def create_project(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FewbitsError(f"{folder} is not an empty folder; name a new one")
    if not shutil.which("git"):
        raise FewbitsError("git is not installed, and DVC needs it; install git")
    places = {path: path.relative_to(template.ROOT) for path in template.project_files()}
    for path in template.files_under(template.PACKAGE):
        if not path.is_relative_to(template.PACKAGE / "project"):
            places[path] = path.relative_to(template.PACKAGE.parent)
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
