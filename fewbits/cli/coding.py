"""compress, decompress and test."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from fewbits.cli import streams
from fewbits.cli.outputs import Outputs
from fewbits.cli.streams import PIPE, Counted
from fewbits.errors import FewbitsError, ModelError
from fewbits.formats import methods
from fewbits.image.limits import DEFAULT_EFFORT, MAX_EFFORT
from fewbits.system.console import printable

if TYPE_CHECKING:
    from fewbits.formats.codec import Codec
    from fewbits.formats.coding import Summary
    from fewbits.formats.header import Header

Command = TypeVar("Command", bound=Callable[..., None])
_SUFFIX = ".fewb"

files_argument = click.argument("names", nargs=-1, metavar="[FILE]...")
force_option = click.option("-f", "--force", is_flag=True, help="Overwrite an existing output.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print no progress or summary.")
out_option = click.option("-o", "--out", help="The output's name, or - for standard output.")
model_option = click.option("-m", "--model", help="The model file. [default: $FEWBITS_MODEL]")
stored_model_option = click.option(
    "-m", "--model", help="The model file. [default: the stored copy]"
)


def load_model(model: str | None) -> "Codec":
    path = model or os.environ.get("FEWBITS_MODEL")
    if not path:
        raise FewbitsError(
            "no model was given; name one with -m or FEWBITS_MODEL, "
            "or make one with `fewbits train text DATA -o MODEL`"
        )
    from fewbits import api

    return api.load(path)


def _byte_count(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?)([km]?)b?", text.lower())):
        raise click.BadParameter("give bytes as in 20000, 20k or 1.5M.")
    return round(float(parts[1]) * {"": 1, "k": 1e3, "m": 1e6}[parts[2]])


def _inputs(names: tuple[str, ...], out: str | None, joinable: bool = False) -> tuple[str, ...]:
    if len(names) > 1 and out is not None and not (joinable and out == PIPE):
        raise FewbitsError("-o names one output, but there are several inputs; leave it out")
    return names or (PIPE,)


def _report(name: str, target: str, source: Counted, sink: Counted, rate: str) -> None:
    route = f"{streams.label(name)} → {streams.label(target)}"
    click.echo(printable(f"{route}: {source.count:,} → {sink.count:,} bytes, {rate}"), err=True)


def _rate(coded: Counted, summary: "Summary") -> str:
    count, unit, note = summary
    rate = f"{8 * coded.count / count:.3f} bits per {unit}" if count else f"no {unit}s"
    return f"{rate}, {note}" if note else rate


def _method_flags(command: Command) -> Command:
    for flag, method in reversed(methods.FLAGS.items()):
        help = f"{method.kind.name.capitalize()}: {method.help}."
        command = click.option(f"--{flag.replace('_', '-')}", is_flag=True, help=help)(command)
    return command


@click.command()
@files_argument
@model_option
@out_option
@force_option
@quiet_option
@click.option("--embed-model", is_flag=True, help="Put the model in the file, so it stands alone.")
@_method_flags
@click.option(
    "--coder",
    type=click.Choice(methods.CODERS),
    help="Text: use the network alone, with this coder.",
)
@click.option(
    "--effort",
    type=click.IntRange(0, MAX_EFFORT),
    help=f"Image: encoder effort. [default: {DEFAULT_EFFORT}]",
)
@click.option("--size", callback=_byte_count, help="Image: reach this many bytes, as in 20k.")
@click.option("--psnr", type=float, help="Image: reach this PSNR in dB.")
def compress(
    names: tuple[str, ...],
    model: str | None,
    out: str | None,
    force: bool,
    quiet: bool,
    embed_model: bool,
    coder: str | None,
    effort: int | None,
    size: int | None,
    psnr: float | None,
    **flags: bool,
) -> None:
    """Compress each FILE to FILE.fewb, and keep it.

    A text model restores any file exactly. An image model is lossy: the decoded picture is similar
    to the original but not the same, and has no EXIF data."""
    from fewbits.formats.coding import Options

    names, codec = _inputs(names, out), load_model(model)
    codec.choose(options := Options(flags, coder, embed_model, not quiet, effort, size, psnr))
    outputs = Outputs(force, names, model)

    def work(name: str, source: Counted) -> None:
        target, like = out or (PIPE if name == PIPE else name + _SUFFIX), source.descriptor()
        total = None if like is None else os.fstat(like).st_size
        with outputs.open(target, like) as sink, streams.progress_bar(total, quiet) as progress:
            summary = codec.encode(source, sink, options, progress)
        if not quiet:
            _report(name, target, source, sink, _rate(sink, summary))

    streams.for_each(names, work)


def _codec_finder(model: str | None) -> Callable[["Header"], "Codec"]:
    from fewbits import api

    given = load_model(model) if model else None

    @functools.lru_cache(4)
    def find(header: "Header") -> "Codec":
        if given and not header.model:
            return given
        try:
            return api.codec_for_header(header)
        except ModelError:
            usual = load_model(None) if os.environ.get("FEWBITS_MODEL") else None
            if usual and usual.model.id == header.model_id and not header.model:
                return usual
            raise

    return find


def _plain_name(name: str, kind: methods.Kind) -> str:
    if name == PIPE:
        return PIPE
    if Path(name).suffix != _SUFFIX:
        raise FewbitsError(f"the name does not end in {_SUFFIX}; name the output with -o")
    return name.removesuffix(_SUFFIX) + kind.suffix


@click.command()
@files_argument
@stored_model_option
@out_option
@force_option
@quiet_option
def decompress(
    names: tuple[str, ...], model: str | None, out: str | None, force: bool, quiet: bool
) -> None:
    """Restore each NAME.fewb to NAME, or an image to NAME.decoded.png.

    For an image, the extension given to -o chooses the format."""
    from fewbits.formats.header import Header

    names, find = _inputs(names, out, joinable=True), _codec_finder(model)
    outputs = Outputs(force, names, model)

    def work(name: str, source: Counted) -> None:
        header = Header.read(source)
        target = out or _plain_name(name, header.method.kind)
        with (
            outputs.open(target, source.descriptor(), binary=header.method.kind.binary) as sink,
            streams.progress_bar(None, quiet or target == PIPE) as progress,
        ):
            summary = find(header).decode(header, source, sink, target, progress)
        if not quiet:
            _report(name, target, source, sink, _rate(source, summary))

    streams.for_each(names, work)


@click.command()
@files_argument
@stored_model_option
def test(names: tuple[str, ...], model: str | None) -> None:
    """Decode each FILE and check it, writing nothing."""
    from fewbits.formats.header import Header

    find = _codec_finder(model)

    def work(name: str, source: Counted) -> None:
        header = Header.read(source)
        find(header).decode(header, source, None)
        click.echo(printable(f"{streams.label(name)}: OK"), err=True)

    streams.for_each(names or (PIPE,), work)


COMMANDS = [compress, decompress, test]
