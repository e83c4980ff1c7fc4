"""The last fifth of a log's lines, each coded by itself, after training on the lines before."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import zstandard

from benchmarks.processes import PATH
from fewbits.recipes import train_model
from fewbits.report import tables
from fewbits.text.codec.api import TextCodec

Batch = Callable[[list[bytes]], list[bytes]]


def _row(name: str, compress: Batch, decompress: Batch, lines: list[bytes]) -> dict[str, Any]:
    decompress(compress(lines[:1]))
    start = time.perf_counter()
    frames = compress(lines)
    middle = time.perf_counter()
    if decompress(frames) != lines:
        raise click.ClickException(f"{name} did not restore the lines")
    rates = (round(len(lines) / s) for s in (middle - start, time.perf_counter() - middle))
    speeds = dict(zip(("encoded a second", "decoded a second"), rates, strict=True))
    return {"method": name, "bytes": sum(map(len, frames)), **speeds}


def _zstd(training: list[Any], size: int, lines: list[bytes]) -> dict[str, Any]:
    """With its smallest frames: no magic number, dictionary id or checksum."""
    dictionary, bare = (
        zstandard.train_dictionary(size, training, level=19),
        zstandard.FORMAT_ZSTD1_MAGICLESS,
    )
    settings = zstandard.ZstdCompressionParameters.from_level(19, format=bare, write_dict_id=0)
    encoder = zstandard.ZstdCompressor(dict_data=dictionary, compression_params=settings)
    decoder = zstandard.ZstdDecompressor(dictionary, format=bare)
    return _row(
        f"zstd -19, dictionary of up to {size:,} bytes",
        lambda batch: list(map(encoder.compress, batch)),
        lambda frames: [decoder.decompressobj().decompress(frame) for frame in frames],
        lines,
    )


@click.command(help=__doc__)
@click.argument("log", type=PATH)
@click.option("--start", default="builtin", help="As for train's --from.")
def main(log: Path, start: str) -> None:
    lines = log.read_bytes().splitlines(keepends=True)
    training, held_out = lines[: len(lines) * 4 // 5], lines[len(lines) * 4 // 5 :]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "log").write_bytes(b"".join(training))
        codec = TextCodec(train_model("text", [Path(folder, "log")], [], start), keep_model=False)
    ours = _row("fewbits", codec.compress_messages, codec.decompress_messages, held_out)
    peers = (_zstd(training, size, held_out) for size in (4096, 16384, 112640))
    peer = min(peers, key=lambda row: row["bytes"])
    click.echo(f"{len(held_out)} lines, {sum(map(len, held_out)):,} bytes")
    click.echo(tables.to_markdown([ours, peer]))
    click.echo(f"fewbits against zstd: {ours['bytes'] / peer['bytes'] - 1:+.1%}")


if __name__ == "__main__":
    main()
