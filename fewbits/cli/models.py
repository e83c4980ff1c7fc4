"""train, generate, info and bench."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from fewbits.base.console import printable
from fewbits.base.errors import FewbitsError
from fewbits.cli import streams
from fewbits.cli.coding import force_option, load_model, model_option
from fewbits.cli.outputs import Outputs

_PATH = click.Path(path_type=Path)


def _data_files(kind: str, roots: Iterable[Path]) -> list[Path]:
    """The files that are named, and those of a folder that will be read."""
    from fewbits.data.arrays import is_image_file
    from fewbits.data.sources import list_files

    return [
        path
        for root in roots
        for path in list_files(root)
        if kind == "text" or path == root or is_image_file(path)
    ]


@click.command()
@click.argument("kind", type=click.Choice(["text", "image"]))
@click.argument("data", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--out", required=True, help="The model file to write.")
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="As in train.steps=500."
)
@force_option
def train(
    kind: str, data: tuple[Path, ...], out: str, settings: tuple[str, ...], force: bool
) -> None:
    """Train a model on the files and folders DATA."""
    # Opened first, so that a place that cannot be written costs no training. Only the owner may
    # read it, as a model can repeat its data.
    with Outputs(force, _data_files(kind, data)).open(out, mode=0o600) as file:
        from fewbits.training.standalone import train_model

        model = train_model(kind, data, settings)
        file.write(model.data)
    click.echo(
        printable(f"{out}: {kind} model {model.id.hex()}, {len(model.data):,} bytes"), err=True
    )


@click.command()
@model_option
@click.option("--prime", default="", help="The text to continue.")
@click.option("--length", default=500, show_default=True, type=click.IntRange(0), help="In bytes.")
@click.option("--temperature", default=0.8, show_default=True, type=click.FloatRange(0, 100))
@click.option("--seed", type=click.IntRange(0), help="Makes the text repeatable.")
def generate(
    model: str | None, prime: str, length: int, temperature: float, seed: int | None
) -> None:
    """Print text drawn from a text model."""
    codec = load_model(model)
    if codec.file.kind != "text":
        raise FewbitsError("an image model cannot generate text; give a text model")
    text = codec.generate(os.fsencode(prime), length, temperature, seed)
    if sys.stdout.isatty():
        lines = text.decode(errors="replace").expandtabs().splitlines()
        click.echo("\n".join(map(printable, lines)))
    else:
        click.echo(text, nl=False)


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="FILE...")
def info(names: tuple[str, ...]) -> None:
    """Describe a compressed file or a model, without decoding it."""
    from fewbits.formats.container import MAGIC

    def work(name: str, source: Any) -> None:
        start = b"" if name == streams.PIPE else source.file.peek(9)
        is_model = start[8:9] == b"{" and not start.startswith(MAGIC)  # safetensors' JSON
        facts = _model_facts(Path(name)) if is_model else _file_facts(source)
        lines = [streams.label(name), *(f"  {key}: {value}" for key, value in facts)]
        click.echo("\n".join(map(printable, lines)))

    streams.for_each(names, work)


def _model_facts(path: Path) -> Iterator[tuple[str, object]]:
    from fewbits.base.modelfile import ModelFile

    model = ModelFile.read(path)
    yield from {"kind": f"{model.kind} model", "id": model.id.hex(), **model.config}.items()
    yield "bytes", f"{len(model.data):,}"


def _file_facts(source: Any) -> Iterator[tuple[str, object]]:
    from fewbits.formats import store
    from fewbits.formats.container import Header
    from fewbits.image.body import Description
    from fewbits.text.blocks import read_blocks

    header = Header.read(source)
    copy = store.path_of(header.model_id)
    place = (
        "embedded" if header.model else f"stored at {copy}" if copy.is_file() else "not stored here"
    )
    yield "kind", header.kind + " (lossy)" * (header.method == "latents")
    yield "method", header.method
    yield "model", f"{header.model_id.hex()}, {place}"
    if header.kind == "text":
        yield "original bytes", f"{sum(block.size for block in read_blocks(source)):,}"
    else:
        image = Description.read(source)
        colours = ("grey" if image.channels == 1 else "colour") + " with alpha" * bool(image.alpha)
        yield "images", f"{image.count} of {image.width}×{image.height}, {colours}"
        source.read()
    yield "bytes", f"{source.count:,}"


@click.command()
@click.argument("paths", nargs=-1, required=True, type=_PATH)
@model_option
@click.option(
    "--train", "training", type=_PATH, help="Training text, for baselines that can use it."
)
@click.option("--csv", help="Also write the rows to this file.")
@force_option
def bench(
    paths: tuple[Path, ...], model: str | None, training: Path | None, csv: str | None, force: bool
) -> None:
    """Compare a model with the classical codecs on your files. Every result is decoded."""
    codec = load_model(model, keep_model=False)
    from fewbits import tables
    from fewbits.evaluation import bench

    outputs = Outputs(
        force, _data_files(codec.file.kind, [*paths, *filter(None, [training])]), model
    )
    with outputs.open(csv or os.devnull, binary=False) as file:
        compare = bench.text if codec.file.kind == "text" else bench.images
        rows, summary = compare(codec, paths, training)
        click.echo(summary, err=csv == streams.PIPE)
        file.write(tables.to_csv(rows))


COMMANDS = [train, generate, info, bench]
