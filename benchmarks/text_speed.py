"""Whole processes against zpaq on one large file. SMALL is the model for fast mode."""

from pathlib import Path

import click

from benchmarks.processes import PATH, fewbits, zpaq
from fewbits.report import tables


@click.command(help=__doc__)
@click.argument("file", type=PATH)
@click.argument("model", type=PATH)
@click.argument("small", type=PATH)
def main(file: Path, model: Path, small: Path) -> None:
    for options in ((), ("--fast",)):  # The one-time compilation is not timed.
        fewbits(Path(__file__), model, *options)
    peer = zpaq(file)
    trips = {
        "zpaq -m5": peer,
        "zpaq -m52": zpaq(file, "-m52"),  # in blocks of 4 MiB, so that it uses both cores
        "mixed": fewbits(file, model),
        "fast": fewbits(file, model, "--fast"),
        "fast, small model": fewbits(file, small, "--fast"),
    }
    rows = [
        {
            "program": name,
            "bytes": trip.size,
            "encode s": round(trip.encode.seconds, 1),
            "decode s": round(trip.decode.seconds, 1),
            "encode speed / zpaq's": round(peer.encode.seconds / trip.encode.seconds, 2),
            "decode speed / zpaq's": round(peer.decode.seconds / trip.decode.seconds, 2),
            "peak MB": max(trip.encode.megabytes, trip.decode.megabytes),
        }
        for name, trip in trips.items()
    ]
    click.echo(tables.to_markdown(rows))


if __name__ == "__main__":
    main()
