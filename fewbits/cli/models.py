"""train, generate, info and bench."""

import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from fewbits.cli import streams
from fewbits.cli.finding import load_model
from fewbits.cli.options import force_option, model_option
from fewbits.cli.outputs import Outputs
from fewbits.cli.streams import Counted
from fewbits.errors import FewbitsError
from fewbits.formats import methods
from fewbits.system.console import printable
from fewbits.text.limits import KEPT

_PATH = click.Path(path_type=Path)


def _data_files(kind: str, roots: Iterable[Path]) -> list[Path]:
    """The files that are named, and those of a folder that will be read."""
    from fewbits.data.sources import list_files

    is_data = pkgutil.resolve_name(methods.KINDS[kind].is_data)
    return [path for root in roots for path in list_files(root) if path == root or is_data(path)]


@click.command()
@click.argument("kind", type=click.Choice(methods.KINDS))
@click.argument("data", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--out", required=True, help="The model file to write.")
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="As in train.steps=500."
)
@click.option(
    "--from",
    "start",
    metavar="MODEL|builtin|scratch",
    help="The start. [default: builtin, unless --set changes the model or the images are tiny]",
)
@force_option
def train(
    kind: str,
    data: tuple[Path, ...],
    out: str,
    settings: tuple[str, ...],
    start: str | None,
    force: bool,
) -> None:
    """Train a model on the files and folders DATA."""
    # Opened first, so that a place that cannot be written costs no training. Only the owner may
    # read it, as a model can repeat its data.
    with Outputs(force, _data_files(kind, data), start).open(out, mode=0o600) as file:
        from fewbits.recipes import train_model

        model = train_model(kind, data, settings, start)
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
    text = load_model(model, methods.TEXT.name).generate(
        os.fsencode(prime), length, temperature, seed
    )
    if sys.stdout.isatty():
        lines = text.decode(errors="replace").expandtabs().splitlines()
        click.echo("\n".join(map(printable, lines)))
    else:
        click.echo(text, nl=False)


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="FILE...")
def info(names: tuple[str, ...]) -> None:
    """Describe a compressed file or a model, without decoding it."""
    from fewbits import builtin
    from fewbits.formats.header import MAGIC

    def show(name: str, facts: dict[str, object]) -> None:
        lines = [streams.label(name), *(f"  {key}: {value}" for key, value in facts.items())]
        click.echo("\n".join(map(printable, lines)))

    def work(name: str, source: Counted) -> None:
        start = b"" if name == streams.PIPE else source.peek(9)
        is_model = start[8:9] == b"{" and not start.startswith(MAGIC)  # safetensors' JSON
        for facts in [_model_facts(name)] if is_model else _file_facts(source):
            show(name, facts)

    for name in (shipped := [name for name in names if name.startswith(builtin.PREFIX)]):
        show(name, _model_facts(name))
    streams.for_each([name for name in names if name not in shipped], work)


def _model_facts(name: str) -> dict[str, object]:
    from fewbits import builtin
    from fewbits.formats.codec import supported_by

    model = builtin.named(name)
    return {
        "kind": f"{model.kind} model",
        "id": model.id.hex(),
        "methods": ", ".join(method.name for method in supported_by(model)) or "none",
        **model.config,
        **(
            {"training text": f"{model.tensors[KEPT].size:,} bytes"}
            if KEPT in model.tensors
            else {}
        ),
        "bytes": f"{len(model.data):,}",
    }


def _file_facts(source: Counted) -> Iterator[dict[str, object]]:
    """Of a file, and of each that was joined to it."""
    from fewbits import builtin
    from fewbits.formats import store
    from fewbits.formats.header import Header

    header: Header | None = Header.read(source)
    start = 0
    while header:
        method, copy = header.method, store.path_of(header.model_id)
        place = f"stored at {copy}" if copy.is_file() else "not stored here"
        place = (
            "embedded" if header.model else "built in" if builtin.find(header.model_id) else place
        )
        yield {
            "kind": method.kind.name + " (lossy)" * method.lossy,
            "method": method.name,
            "model": f"{header.model_id.hex()}, {place}",
            **pkgutil.resolve_name(method.kind.describe)(source),
            "bytes": f"{source.count - start:,}",
        }
        start, header = source.count, Header.read_next(source)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=_PATH)
@model_option
@click.option(
    "--train", "training", type=_PATH, help="Training text, for baselines that can use it."
)
@click.option("--csv", help="Also write the rows to this file.")
@click.option("--plot", metavar="PNG", help="Text: also draw size against speed.")
@force_option
def bench(
    paths: tuple[Path, ...],
    model: str | None,
    training: Path | None,
    csv: str | None,
    plot: str | None,
    force: bool,
) -> None:
    """Compare a model with the classical codecs on your files. Every result is decoded."""
    loaded = load_model(model).model
    from fewbits.bench.outcome import Comparison
    from fewbits.report import tables

    if plot and loaded.kind != methods.TEXT.name:
        raise FewbitsError("--plot needs a model for text; leave it out")
    compare: Comparison = pkgutil.resolve_name(methods.KINDS[loaded.kind].compare)
    outputs = Outputs(force, _data_files(loaded.kind, [*paths, *filter(None, [training])]), model)
    with (
        outputs.open(csv or os.devnull, binary=False) as table,
        outputs.open(plot or os.devnull) as picture,
    ):
        rows, summary, draw = compare(loaded, paths, training)
        click.echo(summary, err=streams.PIPE in (csv, plot))
        table.write(tables.to_csv(rows))
        picture.write(draw() if plot else b"")


COMMANDS = [train, generate, info, bench]
