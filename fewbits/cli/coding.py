"""compress, decompress and test."""

import functools
import io
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewbits.base.console import printable
from fewbits.base.errors import FewbitsError, ModelError
from fewbits.cli import streams
from fewbits.cli.outputs import Outputs
from fewbits.cli.streams import PIPE, Counted

if TYPE_CHECKING:
    from fewbits.formats.container import Header

_SUFFIX = ".fewb"
_ONLY_FOR = {"text": ("fast", "coder"), "image": ("effort", "size", "psnr")}

files_argument = click.argument("names", nargs=-1, metavar="[FILE]...")
force_option = click.option("-f", "--force", is_flag=True, help="Overwrite an existing output.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print no progress or summary.")
out_option = click.option("-o", "--out", help="The output's name, or - for standard output.")
model_option = click.option("-m", "--model", help="The model file. [default: $FEWBITS_MODEL]")
stored_model_option = click.option(
    "-m", "--model", help="The model file. [default: the stored copy]"
)


def load_model(model: str | None, keep_model: bool = True) -> Any:
    path = model or os.environ.get("FEWBITS_MODEL")
    if not path:
        raise FewbitsError(
            "no model was given; name one with -m or FEWBITS_MODEL, "
            "or make one with `fewbits train text DATA -o MODEL`"
        )
    from fewbits.api import codec_for
    from fewbits.base.modelfile import ModelFile

    return codec_for(ModelFile.read(Path(path)), keep_model)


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


def _summary(name: str, target: str, source: Counted, sink: Counted, rate: str) -> None:
    line = (
        f"{streams.label(name)} → {streams.label(target)}: {source.count:,} → {sink.count:,} bytes"
    )
    click.echo(printable(f"{line}, {rate}"), err=True)


def _per_byte(coded: int, plain: int) -> str:
    return f"{8 * coded / plain:.3f} bits per byte" if plain else "no text"


def _per_pixel(coded: int, picture: Any) -> str:
    return f"{8 * coded / picture.pixels[..., 0].size:.3f} bits per pixel"


@click.command()
@files_argument
@model_option
@out_option
@force_option
@quiet_option
@click.option("--embed-model", is_flag=True, help="Put the model in the file, so it stands alone.")
@click.option("--fast", is_flag=True, default=None, help="Text: use the network alone.")
@click.option(
    "--coder",
    type=click.Choice(["range", "huffman", "shannon"]),
    help="Text: use the network alone, with this coder.",
)
@click.option("--effort", type=click.IntRange(0, 3), help="Images: encoder effort. [default: 1]")
@click.option("--size", callback=_byte_count, help="Images: reach this many bytes, as in 20k.")
@click.option("--psnr", type=float, help="Images: reach this PSNR in dB.")
def compress(
    names: tuple[str, ...],
    model: str | None,
    out: str | None,
    force: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Compress each FILE to FILE.fewb, and keep it.

    A text model restores any file exactly. An image model is lossy: the decoded picture is similar
    to the original but not the same, and has no EXIF data."""
    names, codec = _inputs(names, out), load_model(model)
    options = {key: value for key, value in given.items() if value is not None}
    for kind, keys in _ONLY_FOR.items():
        if kind != codec.file.kind and (wrong := options.keys() & keys):
            raise FewbitsError(f"--{min(wrong)} needs a model for {kind}; leave it out")
    outputs = Outputs(force, names, model)

    def work(name: str, source: Counted) -> None:
        target = out or (PIPE if name == PIPE else name + _SUFFIX)
        with outputs.open(target, like := source.descriptor()) as sink:
            if codec.file.kind == "text":
                size = None if like is None else os.fstat(like).st_size
                with streams.progress_bar(size, quiet) as progress:
                    codec.compress_stream(source, sink, progress=progress, **options)
                rate = _per_byte(sink.count, source.count)
            else:
                rate = _compress_image(codec, source, sink, options, quiet)
        if not quiet:
            _summary(name, target, source, sink, rate)

    streams.for_each(names, work)


def _compress_image(
    codec: Any, source: Counted, sink: Counted, options: dict[str, Any], quiet: bool
) -> str:
    from fewbits.formats.container import Header
    from fewbits.pictures import distortion, reading

    picture = reading.read(source.read())
    with streams.progress_bar(None, quiet, unit=" pixels") as progress:
        coded = codec.compress(picture, progress=progress, **options)
    sink.write(coded)
    if quiet:
        return ""
    if Header.read(io.BytesIO(coded)).method == "pixels":
        return f"{_per_pixel(len(coded), picture)}, pixels stored exactly"
    psnr = distortion.psnr(picture.pixels, codec.decompress_array(coded))
    return f"{_per_pixel(len(coded), picture)}, PSNR {psnr:.2f} dB (lossy)"


def _codec_finder(model: str | None) -> Callable[["Header"], Any]:
    from fewbits import api

    given = model and load_model(model)

    @functools.lru_cache(4)
    def find(header: "Header") -> Any:
        if given and not header.model:
            given.check(header)
            return given
        try:
            return api.codec_for_header(header)
        except ModelError:
            usual = os.environ.get("FEWBITS_MODEL") and load_model(None)
            if usual and usual.file.id == header.model_id and not header.model:
                return usual
            raise

    return find


def _plain_name(name: str, kind: str) -> str:
    if name == PIPE:
        return PIPE
    if Path(name).suffix != _SUFFIX:
        raise FewbitsError(f"the name does not end in {_SUFFIX}; name the output with -o")
    return name.removesuffix(_SUFFIX) + (".decoded.png" if kind == "image" else "")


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
    from fewbits.formats.container import Header

    names, find = _inputs(names, out, joinable=True), _codec_finder(model)
    outputs = Outputs(force, names, model)

    def work(name: str, source: Any) -> None:
        header = Header.read(source)
        target = out or _plain_name(name, header.kind)
        with outputs.open(target, source.descriptor(), binary=header.kind == "image") as sink:
            if header.kind == "text":
                with streams.progress_bar(None, quiet or target == PIPE) as progress:
                    find(header).decode(header, source, sink, progress)
                rate = _per_byte(source.count, sink.count)
            else:
                from fewbits.pictures import writing

                format, picture = writing.format_for(target), find(header).decode(header, source)
                sink.write(writing.write(picture, format))
                rate = _per_pixel(source.count, picture) + " (lossy)" * (header.method != "pixels")
        if not quiet:
            _summary(name, target, source, sink, rate)

    streams.for_each(names, work)


@click.command()
@files_argument
@stored_model_option
def test(names: tuple[str, ...], model: str | None) -> None:
    """Decode each FILE and check it, writing nothing."""
    from fewbits.formats.container import Header

    find = _codec_finder(model)

    def work(name: str, source: Any) -> None:
        header = Header.read(source)
        if header.kind == "text":
            find(header).decode(header, source, Counted(None))
        else:
            find(header).decode_array(header, source)
        click.echo(printable(f"{streams.label(name)}: OK"), err=True)

    streams.for_each(names or (PIPE,), work)


COMMANDS = [compress, decompress, test]
