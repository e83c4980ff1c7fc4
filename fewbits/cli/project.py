"""init, sweep, gather and review: the commands for a DVC project."""

import sys
from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def init(folder: Path) -> None:
    """Make FOLDER a ready project: pipeline, code, data, git and DVC."""
    from fewbits.experiments.scaffold import create_project

    create_project(folder)
    click.echo(f"Ready. Run `dvc repro` in {folder}.", err=True)


@click.command()
@click.argument("targets", nargs=-1, metavar="[STAGE]...")
@click.option(
    "-j", "--jobs", type=click.IntRange(1), help="Stages at once. [default: all that fit]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run them on this Dask cluster.")
def sweep(targets: tuple[str, ...], jobs: int | None, scheduler: str | None) -> None:
    """Run the pipeline's stale stages side by side: all, or those that each STAGE needs."""
    from fewbits.experiments.sweep import sweep

    sweep(targets, jobs, scheduler)


@click.command()
def gather() -> None:
    """Collect finished experiments into one table and one plot, in out/experiments."""
    from fewbits.experiments.gather import gather

    click.echo(gather())


@click.command()
@click.argument("base", default="main")
def review(base: str) -> None:
    """Compare params and metrics with the revision BASE, as Markdown.

    Fails if a metric is worse by more than the tolerance, or if dvc.lock is stale."""
    from fewbits.experiments.review import review

    markdown, passed = review(base)
    click.echo(markdown)
    sys.exit(not passed)


COMMANDS = [init, sweep, gather, review]
