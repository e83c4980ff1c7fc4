"""Whole processes against zpaq -m5, with the built-in model."""

from pathlib import Path

import click

from benchmarks.processes import PATH, fewbits, zpaq
from fewbits.report import tables

_SETTINGS = {"fast": ["--fast"], "mixed": [], "best": ["--best"]}


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=PATH)
def main(files: tuple[Path, ...]) -> None:
    fewbits(Path(__file__), "builtin:text")  # The one-time compilation is not timed.
    for file in files:
        trips = {"zpaq -m5": (peer := zpaq(file))}
        trips |= {name: fewbits(file, "builtin:text", *flags) for name, flags in _SETTINGS.items()}
        rows = [
            {
                file.name: name,
                "bits per byte": 8 * trip.size / file.stat().st_size,
                "encode s": round(trip.encode.seconds, 2),
                "decode s": round(trip.decode.seconds, 2),
                "encode speed / zpaq's": round(peer.encode.seconds / trip.encode.seconds, 3),
                "decode speed / zpaq's": round(peer.decode.seconds / trip.decode.seconds, 3),
                "peak MB": max(trip.encode.megabytes, trip.decode.megabytes),
            }
            for name, trip in trips.items()
        ]
        click.echo(tables.to_markdown(rows))


if __name__ == "__main__":
    main()
