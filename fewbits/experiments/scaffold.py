"""`fewbits init`: a new project, from the files of this one."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from dvc.utils.serialize import modify_yaml

from fewbits import params, project_files
from fewbits.data.sources import list_files
from fewbits.errors import FewbitsError
from fewbits.experiments.tools import git
from fewbits.report.tables import code_span
from fewbits.system.privacy import close_project

_README = """# {name}

A [fewbits](docs/pipeline.md) project. It trains compressors on your {branches}, and tells you
whether they beat the classical ones.

```sh
dvc repro    # or `make`, which first sets up its own environment
```

Then open `out/report/index.html`. Each `model.safetensors` under `out/` works with
[`fewbits compress -m`](docs/cli.md).

Every setting is in [params.yaml](params.yaml), with the path to your data, which stays where it is.
[Experiments](docs/experiments.md) shows how to try other settings, and how to review a change.
"""


def _use_own_data(folder: Path, data: Mapping[str, Path]) -> None:
    with modify_yaml(str(folder / "params.yaml")) as settings:
        for branch in params.load(folder / "params.yaml").branches:
            settings[branch]["enabled"] = branch in data
            if branch not in data and (betas := settings[branch].get("betas")):
                settings[branch]["betas"] = []  # so that DVC does not even list its cells
                note = f"to switch this branch on, also set these to {list(betas)}"
                settings[branch].yaml_add_eol_comment(note, "betas", column=0)
        for branch, path in data.items():
            settings[branch]["data"] = str(path.resolve())
            for pattern in ("test_files", "ood_files"):  # These fit only the starter data.
                settings[branch]["split"][pattern] = None
    name = code_span(folder.resolve().name)
    (folder / "README.md").write_text(
        _README.format(name=name, branches=" and ".join(data).replace("lossless", "exact images")),
        "utf-8",
    )


def create_project(folder: Path, data: Mapping[str, Path] | None = None) -> None:
    """`data` has the path for each branch that is to be on, or is empty for the starter data."""
    for path in (data or {}).values():
        if not list_files(path):
            raise FewbitsError(f"{path} has no files; check the path to the data")
        if folder.resolve().is_relative_to(path.resolve()):
            raise FewbitsError(f"{folder} would be part of the data; name a folder outside {path}")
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
    if data:
        _use_own_data(folder, data)
    close_project(folder)
    git("init", "--initial-branch=main", cwd=folder)
    git("add", "--force", ".", cwd=folder)
    # `dvc exp run` needs a first commit, even where git does not yet know the user.
    known = git("config", "--default=", "user.email", cwd=folder).strip()
    identity = () if known else ("-c", "user.name=fewbits", "-c", "user.email=fewbits@localhost")
    git(*identity, "commit", "--message=Start a fewbits project", cwd=folder)
