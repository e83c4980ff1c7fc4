"""Writes the tables that git tracks, and the report."""

from pathlib import Path

from fewbits.base import files
from fewbits.base.params import Params
from fewbits.report import figures, metrics, page, results
from fewbits.report.verdicts import verdicts
from stages.common import run


def main(params: Params, folder: Path, text_log: Path, tracked: Path, report: Path) -> None:
    results.prune(params, folder)
    found = results.load(params, folder, text_log)
    tracked.mkdir(exist_ok=True)
    for name, content in metrics.render(found).items():
        files.write(tracked / name, content)
    files.write(tracked / "curves.png", figures.overview(found))
    files.write(report, page.render(found).encode())
    print("\n".join(verdicts(found)))


if __name__ == "__main__":
    run(main)
