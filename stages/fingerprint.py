"""Hashes the code that this stage lists, so that each cell can depend on one file in its place.

DVC rewrites all of dvc.lock after each stage, and that list in every cell would double its size.
"""

import hashlib
from pathlib import Path

import yaml

from fewbits.system import files
from stages import common


def main(name: str, result: Path) -> None:
    digest = hashlib.sha256()
    for listed in map(Path, yaml.safe_load(Path("dvc.yaml").read_bytes())["stages"][name]["deps"]):
        for path in sorted(listed.rglob("*.py")) if listed.is_dir() else [listed]:
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    files.write(result, f"{digest.hexdigest()}\n".encode())


if __name__ == "__main__":
    common.run(main)
