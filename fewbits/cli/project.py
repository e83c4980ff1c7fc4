"""init, sweep, noise, gather and review: the commands for a DVC project."""

import sys
from pathlib import Path

import click

_DATA = click.Path(path_type=Path)
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(1), help="Stages at once. [default: all that fit]"
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run them on this Dask cluster."
)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--text", type=_DATA, help="Your text: a file or a folder.")
@click.option("--photos", type=_DATA, help="Your images, to code with loss: a folder.")
@click.option("--lossless", type=_DATA, help="Your images, to keep exactly: a folder.")
def init(folder: Path, **data: Path | None) -> None:
    """Make FOLDER a ready project: pipeline, code, data, git and DVC.

    Given data of your own, only the branches for that are on."""
    from fewbits.experiments.scaffold import create_project

    create_project(folder, {branch: path for branch, path in data.items() if path})
    click.echo(f"Ready. Run `dvc repro` in {folder}.", err=True)


@click.command()
@click.argument("targets", nargs=-1, metavar="[STAGE]...")
@jobs_option
@scheduler_option
def sweep(targets: tuple[str, ...], jobs: int | None, scheduler: str | None) -> None:
    """Run the pipeline's stale stages side by side: all, or those that each STAGE needs."""
    from fewbits.experiments.sweep import sweep

    sweep(targets, jobs, scheduler)


@click.command()
@click.option("-n", "--seeds", default=5, show_default=True, type=click.IntRange(2, 1000))
@jobs_option
@scheduler_option
def noise(seeds: int, jobs: int | None, scheduler: str | None) -> None:
    """Run the pipeline under several seeds, and write each metric's spread to metrics/noise.json.

    It works in copies, and leaves the results here alone."""
    from fewbits.experiments.seeds import measure_noise

    click.echo(measure_noise(seeds, jobs, scheduler))


@click.command()
def gather() -> None:
    """Collect experiments into one table and one plot, in out/experiments."""
    from fewbits.experiments.gather import gather

    click.echo(gather())


@click.command()
@click.argument("base", default="main")
@click.option(
    "--accept", is_flag=True, help="Pass although a test set changed, or a metric is gone."
)
def review(base: str, accept: bool) -> None:
    """Compare params and metrics with the revision BASE, as Markdown.

    Fails if a metric is worse by more than both the tolerance and the noise, if the results cannot
    be compared, or if dvc.lock is stale."""
    from fewbits.experiments.review import review

    markdown, passed = review(base, accept)
    click.echo(markdown)
    sys.exit(not passed)


COMMANDS = [init, sweep, noise, gather, review]
