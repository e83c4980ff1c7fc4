"""Copies of a project that share its cache and its data, for running stages away from it."""

import contextlib
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dvc.config import Config

from fewbits import params
from fewbits.experiments.tools import git
from fewbits.system.privacy import close_project


class Snapshot(NamedTuple):
    root: Path
    folder: Path  # holds the project's files as they were, so that later edits do not mix in
    cache: dict[str, str]  # DVC's settings, which may be in a file that git ignores
    links: list[str]  # data that is named by a relative path

    def copy_to(self, place: Path) -> Path:
        """It lies as deep as the original, so that a path that starts with .. stays inside."""
        copy = place / self.root.relative_to(self.root.anchor)
        shutil.copytree(self.folder / "files", copy, dirs_exist_ok=True)
        for link in self.links:
            if not (copy / link).exists():
                (copy / link).parent.mkdir(parents=True, exist_ok=True)
                (copy / link).symlink_to(self.root / link)
        git("init", cwd=copy)
        with Config(str(copy / ".dvc")).edit("local") as config:
            config["cache"] |= self.cache
        return copy


@contextlib.contextmanager
def snapshot() -> Iterator[Snapshot]:
    """Of the project in this folder. Whatever is put into its folder is removed with it."""
    close_project(root := Path.cwd())
    folder = root / ".dvc/tmp" / f"copies-{uuid.uuid4().hex[:12]}"
    links = [each.data for each in params.load().branches.values() if not each.path.is_absolute()]
    cache = Config(".dvc")["cache"]
    settings = {"dir": str(cache.get("dir") or root / ".dvc/cache")}
    settings |= {"shared": cache["shared"]} if cache.get("shared") else {}
    try:
        for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
            if Path(name).is_file() and not any(map(Path(name).is_relative_to, links)):
                (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(name, folder / "files" / name)
        yield Snapshot(root, folder, settings, links)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
