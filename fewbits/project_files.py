"""Where the project's own files are: beside the package in a checkout, and inside it in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parent
_NAMES = (
    *(
        ".ci",
        ".dvc/.gitignore",
        ".dvc/config",
        ".dvcignore",
        ".gitattributes",
        ".github",
        ".gitignore",
        ".python-version",
    ),
    *("CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "Makefile", "README.md", "benchmarks"),
    *("constraints.txt", "data/SHA256SUMS", "docs", "dvc.yaml", "hatch_build.py", "params.yaml"),
    *("metrics/noise.json", "plots", "pyproject.toml", "stages", "tests"),
)


def files_under(folder: Path) -> list[Path]:
    return [
        path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    ]


def listing() -> list[Path]:
    """What a new project needs besides the package. Of data/, that is only the starter data: a
    checkout's owner may keep private files there."""
    starter = [f"data/{name}" for name in (ROOT / "data/SHA256SUMS").read_text().split()[1::2]]
    paths = [ROOT / name for name in (*_NAMES, *starter)]
    return [
        file
        for path in paths
        for file in (files_under(path) if path.is_dir() else [path])
        if file.exists()
    ]
