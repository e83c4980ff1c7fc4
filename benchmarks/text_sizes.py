"""The three settings against the best classical compressor on each file, in bits per byte."""

import statistics
from pathlib import Path

import click

from benchmarks.processes import PATH, zpaq
from fewbits import builtin
from fewbits.evaluation.text import modes
from fewbits.evaluation.text_baselines import baselines, round_trip
from fewbits.report import tables
from fewbits.system.parallel import ordered_map
from fewbits.text.codec.api import TextCodec


@click.command(help=__doc__)
@click.argument("model")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--ours", is_flag=True, help="Leave the classical compressors out.")
def main(model: str, files: tuple[Path, ...], ours: bool) -> None:
    settings = modes(TextCodec(builtin.named(model), keep_model=False))

    def measure(path: Path) -> dict[str, float]:
        data, codecs = path.read_bytes(), settings | ({} if ours else baselines())
        sizes = {name: len(round_trip(name, each, data).coded) for name, each in codecs.items()}
        if not ours:
            sizes["zpaq"] = zpaq(path).size
            sizes["best classical"] = min(sizes[name] for name in sizes if name not in settings)
        shown = (name for name in (*settings, "xz", "zpaq", "best classical") if name in sizes)
        return {name: 8 * sizes[name] / len(data) for name in shown}

    rates = dict(zip((path.name for path in files), ordered_map(measure, files), strict=True))
    columns = rates[files[0].name]
    means = {n: statistics.geometric_mean(each[n] for each in rates.values()) for n in columns}
    rows = [{"file": name, **each} for name, each in (rates | {"geometric mean": means}).items()]
    click.echo(tables.to_markdown(rows))


if __name__ == "__main__":
    main()
