"""Exact images against the classical codecs, with each image as a file of its own.

With --large, collages of the first folder's images also go through whole processes."""

from pathlib import Path

import click
import numpy as np

from benchmarks.collages import whole
from benchmarks.processes import PATH
from fewbits import builtin
from fewbits.data.image_files import is_image_file
from fewbits.data.sources import list_files
from fewbits.evaluation.exact import Exact, round_trip, total
from fewbits.evaluation.exact_baselines import BASELINES, jpeg_xl
from fewbits.evaluation.lossless import as_exact
from fewbits.lossless.splitting import read_exactly
from fewbits.report import tables

_LARGE = (1500, 1000), (3000, 2000), (6000, 4000)


def _compare(folder: Path, ours: Exact) -> tables.Row:
    files = [np.stack(read_exactly(path)) for path in list_files(folder) if is_image_file(path)]
    runs = {
        "fewbits": (ours, 0),
        "JPEG XL 7": (jpeg_xl(7), 0),
        "JPEG XL 9": (jpeg_xl(9), 0),
        "WebP": (BASELINES["webp"], 0),
        "fewbits within 2": (ours, 2),
        "JPEG-LS within 2": (BASELINES["jpeg-ls"], 2),
    }
    able = {name: run for name, run in runs.items() if all(map(run[0].fits, files))}
    # The codecs take turns, so that a change in the machine's speed meets them all.
    each = [{n: round_trip(n, c, images, e) for n, (c, e) in able.items()} for images in files]
    sums = {name: total([trips[name] for trips in each]) for name in able}
    rivals = able.keys() & {"JPEG XL 7", "WebP"}
    mine, peer = sums["fewbits"], sums["JPEG XL 7"]
    return {
        "folder": folder.name,
        **{name: sums[name].bytes if name in able else None for name in runs},
        "worst image": max(t["fewbits"].bytes / min(t[n].bytes for n in rivals) for t in each),
        "MP/s": mine.pixels / mine.encode_seconds / 1e6,
        "encode speed / JPEG XL 7's": peer.encode_seconds / mine.encode_seconds,
        "decode speed / its encoder's": peer.encode_seconds / mine.decode_seconds,
    }


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=PATH)
@click.option("--large", is_flag=True)
def main(folders: tuple[Path, ...], large: bool) -> None:
    ours = as_exact(builtin.load("lossless"))
    round_trip("fewbits", ours, np.eye(64, dtype=np.uint8)[None, ..., None], 0)  # It compiles.
    click.echo(tables.to_markdown([_compare(folder, ours) for folder in folders]))
    if large:
        click.echo(tables.to_markdown([whole(folders[0], size, "--lossless") for size in _LARGE]))


if __name__ == "__main__":
    main()
