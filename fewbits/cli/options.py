"""The arguments and options that several commands share."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from fewbits.cli.streams import PIPE
from fewbits.errors import FewbitsError

SUFFIX = ".fewb"

files_argument = click.argument("names", nargs=-1, metavar="[FILE]...")
force_option = click.option("-f", "--force", is_flag=True, help="Overwrite an existing output.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print no progress or summary.")
recursive_option = click.option(
    "-r", "--recursive", is_flag=True, help="Take the files in folders."
)
model_option = click.option(
    "-m", "--model", help="The model file. [default: $FEWBITS_MODEL, or the built-in one]"
)
stored_model_option = click.option(
    "-m", "--model", help="The model file. [default: the one that the file names]"
)


def route_options[Command: Callable[..., None]](command: Command) -> Command:
    """Those for `route`."""
    for option in (
        click.option("-k", "--keep", is_flag=True, help="Keep the input, as is the default."),
        click.option("--rm", is_flag=True, help="Remove each input once its output is verified."),
        recursive_option,
        click.option("-c", "--stdout", is_flag=True, help="Write to standard output."),
        click.option("-o", "--out", help="The output's name, or - for standard output."),
        files_argument,
    ):
        command = option(command)
    return command


class Route(NamedTuple):
    names: list[str]
    out: str | None
    removes: bool


def route(given: dict[str, object], coded: bool) -> Route:
    """Takes route_options' values out of `given`. `coded` says what the inputs are."""
    names, out = given.pop("names"), given.pop("out")
    assert isinstance(names, tuple) and isinstance(out, str | None)
    if given.pop("stdout"):
        if out not in (None, PIPE):
            raise FewbitsError("-c and -o exclude each other; give one of them")
        out = PIPE
    found = inputs(names, bool(given.pop("recursive")), coded)
    if len(found) > 1 and out not in (None, PIPE):
        raise FewbitsError("-o names one output, but there are several inputs; leave it out")
    keep, remove = given.pop("keep"), given.pop("rm")
    return Route(found, out, bool(remove and not keep))


def inputs(names: tuple[str, ...], recursive: bool, coded: bool) -> list[str]:
    return [
        each
        for name in names or (PIPE,)
        for each in (_inside(name, coded) if recursive and os.path.isdir(name) else [name])
    ]


def _inside(folder: str, coded: bool) -> Iterator[str]:
    """Regular files only: a link could lead out of the folder."""
    try:
        paths = sorted(Path(folder).iterdir())
    except OSError:
        yield folder  # It fails again when it is opened, and is reported like any bad file.
        return
    for path in paths:
        if path.is_symlink():
            continue
        if path.is_dir():
            yield from _inside(str(path), coded)
        elif path.is_file() and (path.suffix == SUFFIX) == coded:
            yield os.path.join(folder, path.name)
