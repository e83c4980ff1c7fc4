"""compress, decompress and test."""

import functools
import os
import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli import streams
from fewbits.cli.finding import codec_finder, load_model
from fewbits.cli.options import (
    SUFFIX,
    files_argument,
    force_option,
    inputs,
    model_option,
    quiet_option,
    recursive_option,
    route,
    route_options,
    stored_model_option,
)
from fewbits.cli.outputs import Outputs
from fewbits.cli.removal import is_model, remove_if_restorable
from fewbits.cli.streams import PIPE, Counted
from fewbits.errors import FewbitsError
from fewbits.formats import methods
from fewbits.image.limits import DEFAULT_EFFORT, MAX_EFFORT
from fewbits.lossless.limits import MAX_ERROR
from fewbits.system.console import printable

if TYPE_CHECKING:
    from fewbits.formats.coding import Summary

FILTER = "filter"  # in the context's `meta`, when no command was named


def _byte_count(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if not (parts := re.fullmatch(r"(\d{1,15}(?:\.\d+)?)([km]?)b?", text.lower())):
        raise click.BadParameter("give bytes as in 20000, 20k or 1.5M.")
    return round(float(parts[1]) * {"": 1, "k": 1e3, "m": 1e6}[parts[2]])


def _report(name: str, target: str, source: Counted, sink: Counted, rate: str) -> None:
    route = f"{streams.label(name)} → {streams.label(target)}"
    click.echo(printable(f"{route}: {source.count:,} → {sink.count:,} bytes, {rate}"), err=True)


def _rate(coded: Counted, summary: Summary) -> str:
    count, unit, note = summary
    rate = f"{8 * coded.count / count:.3f} bits per {unit}" if count else f"no {unit}s"
    return f"{rate}, {note}" if note else rate


def _method_flags[Command: Callable[..., None]](command: Command) -> Command:
    for flag, method in reversed(methods.FLAGS.items()):
        help = f"{method.kind.data.capitalize()}: {method.help}."
        command = click.option(methods.as_option(flag), is_flag=True, help=help)(command)
    return command


@click.command()
@route_options
@model_option
@force_option
@quiet_option
@click.option("--embed-model", is_flag=True, help="Put the model in the file, so it stands alone.")
@_method_flags
@click.option(
    "--max-error",
    type=click.IntRange(0, MAX_ERROR),
    help="Exact images: let no sample be off by more than this.",
)
@click.option(
    "--keep-metadata",
    is_flag=True,
    default=None,
    help="Keep EXIF and XMP in an image that is not exact.",
)
@click.option(
    "--coder",
    type=click.Choice(methods.CODERS),
    help="Text: use the network alone, with this coder.",
)
@click.option(
    "--effort",
    type=click.IntRange(0, MAX_EFFORT),
    help=f"Lossy images: encoder effort. [default: {DEFAULT_EFFORT}]",
)
@click.option(
    "--size", callback=_byte_count, help="Lossy images: reach this many bytes, as in 20k."
)
@click.option("--psnr", type=float, help="Lossy images: reach this PSNR in dB.")
def compress(
    model: str | None,
    force: bool,
    quiet: bool,
    embed_model: bool,
    coder: str | None,
    effort: int | None,
    size: int | None,
    psnr: float | None,
    max_error: int | None,
    keep_metadata: bool | None,
    **flags: Any,
) -> None:
    """Compress each FILE to FILE.fewb, and keep it.

    With no model, or a text model, any file is restored exactly. --lossless and --max-error code
    an image's samples. With --lossy, --size, --psnr or an image model, the decoded picture is
    similar to the original but not the same."""
    from fewbits.formats.coding import Options

    names, out, removes = route(flags, coded=False)
    kinds = [methods.FLAGS[flag].kind for flag in flags if flags[flag]]
    kinds += [methods.LOSSLESS] * (max_error is not None)
    kinds += [methods.IMAGE] * (size is not None or psnr is not None)
    as_text = coder or (FILTER in click.get_current_context().meta and not kinds)
    codec = load_model(model, methods.TEXT.name if as_text else kinds[0].name if kinds else "")
    options = Options(
        flags, coder, embed_model, not quiet, effort, size, psnr, max_error, keep_metadata
    )
    kind, outputs = codec.choose(options).kind, Outputs(force, names, model)
    if kind.binary and as_text:
        raise FewbitsError("an image model can be no filter; give a text model")
    if kind.binary and out and len(names) > 1:
        raise FewbitsError("coded images cannot be joined; give each an output of its own")

    def work(name: str, source: Counted) -> None:
        target, like = out or (PIPE if name == PIPE else name + SUFFIX), source.descriptor()
        total = None if like is None else os.fstat(like).st_size
        with outputs.open(target, like) as sink, streams.progress_bar(total, quiet) as progress:
            summary = codec.encode(source, sink, options, progress)
        if removes and not kind.binary and PIPE not in (name, target) and not is_model(name, model):
            remove_if_restorable(name, target, True, codec_finder(None))
        if not quiet:
            _report(name, target, source, sink, _rate(sink, summary))

    streams.for_each(names, work)


def _plain_name(name: str, kind: methods.Kind, source: Counted) -> str:
    if name == PIPE:
        return PIPE
    if Path(name).suffix != SUFFIX:
        raise FewbitsError(f"the name does not end in {SUFFIX}; name the output with -o")
    ending = kind.suffix and pkgutil.resolve_name(kind.suffix)(source.peek(2)[:2])
    return name.removesuffix(SUFFIX) + ending


@click.command()
@route_options
@stored_model_option
@force_option
@quiet_option
def decompress(model: str | None, force: bool, quiet: bool, **given: object) -> None:
    """Restore each NAME.fewb to NAME, or an image to NAME.decoded.png.

    An exact image that PNG cannot hold gets another extension. For any image, the extension given
    to -o chooses the format."""
    from fewbits.formats.codec import decode_joined
    from fewbits.formats.header import Header

    (names, out, removes), find = route(given, coded=True), codec_finder(model)
    outputs = Outputs(force, names, model)

    def work(name: str, source: Counted) -> None:
        header, finder = Header.read(source), functools.partial(find, name)
        kind = header.method.kind
        target = out or _plain_name(name, kind, source)
        with (
            outputs.open(target, source.descriptor(), binary=kind.binary) as sink,
            streams.progress_bar(None, quiet or target == PIPE) as progress,
        ):
            summary = decode_joined(finder, header, source, sink, target, progress)
        if removes and not kind.binary and PIPE not in (name, target):
            remove_if_restorable(name, target, False, find)
        if not quiet:
            _report(name, target, source, sink, _rate(source, summary))

    streams.for_each(names, work)


@click.command()
@files_argument
@recursive_option
@stored_model_option
def test(names: tuple[str, ...], recursive: bool, model: str | None) -> None:
    """Decode each FILE and check it, writing nothing."""
    from fewbits.formats.codec import decode_joined
    from fewbits.formats.header import Header

    find = codec_finder(model)

    def work(name: str, source: Counted) -> None:
        decode_joined(functools.partial(find, name), Header.read(source), source, None)
        click.echo(printable(f"{streams.label(name)}: OK"), err=True)

    streams.for_each(inputs(names, recursive, coded=True), work)


COMMANDS = [compress, decompress, test]
