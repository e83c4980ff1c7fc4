"""Writes the tables that git tracks, and the report."""

from pathlib import Path

from fewbits import params
from fewbits.report import figures, findings, metrics, page
from fewbits.report.verdicts import verdicts
from fewbits.system import files
from stages import common


def main(results: Path, noise: Path, tracked: Path, report: Path) -> None:
    found = findings.load(params.load(), results, noise)
    tracked.mkdir(exist_ok=True)
    for name, content in metrics.render(found).items():
        files.write(tracked / name, content)
    files.write(tracked / "curves.png", figures.overview(found))
    files.write(report, page.render(found).encode())
    print("\n".join(verdicts(found)))


if __name__ == "__main__":
    common.run(main)
