"""Removes the results of cells that have left the grid, and lists those that are in it.

No stage owns such results, so they would put a hash into dvc.lock that no other machine can match.
DVC's cache still has them.
"""

from pathlib import Path

from fewbits import params
from fewbits.system import files
from stages import common


def main(listing: Path, noise: Path) -> None:
    if not noise.exists():  # The report depends on it.
        files.write(noise, b"{}\n")
    branches = params.load().images
    current = [f"{name}/{cell}.json" for name, branch in branches.items() for cell in branch.grid]
    for path in listing.parent.glob("*/b*_z*.json"):
        if path.relative_to(listing.parent).as_posix() not in current:
            path.unlink()
    files.write(listing, "\n".join(["Cells:", *current, ""]).encode())


if __name__ == "__main__":
    common.run(main)
