"""Mixed mode against the best classical compressor on each file."""

import statistics
from pathlib import Path

import click

from benchmarks.processes import PATH, zpaq
from fewbits.evaluation.text import modes
from fewbits.evaluation.text_baselines import baselines, round_trip
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.text.codec.api import TextCodec


@click.command(help=__doc__)
@click.argument("model", type=PATH)
@click.argument("files", nargs=-1, required=True, type=PATH)
def main(model: Path, files: tuple[Path, ...]) -> None:
    ours, rows, ratios = modes(TextCodec(ModelFile.read(model), keep_model=False)), [], []
    for path in files:
        data = path.read_bytes()
        codecs = ours | baselines()
        sizes = {name: len(round_trip(name, each, data).coded) for name, each in codecs.items()}
        sizes["zpaq"] = zpaq(path).size
        rates = {name: 8 * size / len(data) for name, size in sizes.items()}
        best = min((name for name in sizes if name not in ours), key=sizes.__getitem__)
        ratios.append(sizes["mixed"] / sizes[best])
        shown = {name: rates[name] for name in (*ours, "gzip", "bzip3", "xz", "zpaq")}
        against = {"best classical": f"{best} {rates[best]:.4g}", "mixed / best": ratios[-1]}
        rows.append({"file": path.name, "bytes": len(data), **shown, **against})
    click.echo(tables.to_markdown(rows))
    click.echo(f"Geometric mean of mixed / best: {statistics.geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
