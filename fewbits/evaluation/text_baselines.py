"""Classical lossless compressors, each at its strongest usual setting."""

import bz2
import functools
import gzip
import io
import lzma
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import brotli
import bz3
import pyppmd
import zstandard

from fewbits.errors import FewbitsError
from fewbits.formats import fields

PRIMER_BYTES = 1 << 22  # of the training text, for the baselines that may see it
_PPMD_MEMORY = 256 << 20
_DICTIONARY_BYTES = 112_640  # zstd's default


class Lossless(NamedTuple):
    compress: Callable[[bytes], bytes]
    decompress: Callable[[bytes], bytes]


def zstd(dictionary: Any = None) -> Lossless:
    return Lossless(
        zstandard.ZstdCompressor(22, dictionary, write_dict_id=False).compress,
        zstandard.ZstdDecompressor(dictionary).decompress,
    )


def bzip3(data: bytes) -> bytes:
    block = min(max(len(data), 65 << 10), 511 << 20)  # All in one, within bzip3's limits.
    return bytes(bz3.compress(data, block))


def ppmd(order: int, primer: bytes = b"") -> Lossless:
    """PPMd variant H. With a primer, it codes primer + data and leaves out the start of the
    stream, which a decoder that has the primer can write for itself."""

    def encode(data: bytes) -> bytes:
        encoder = pyppmd.Ppmd7Encoder(order, _PPMD_MEMORY)
        return bytes(encoder.encode(data) + encoder.flush(endmark=False))

    shared = encode(primer)

    def compress(data: bytes) -> bytes:
        stream = encode(primer + data)
        known = len(os.path.commonprefix([stream, shared]))  # noqa: RUF071
        return fields.varint(len(data)) + fields.varint(len(shared) - known) + stream[known:]

    def decompress(coded: bytes) -> bytes:
        source = io.BytesIO(coded)
        size, unknown = (fields.read_varint(source, 1 << 40) for _ in range(2))
        stream = shared[: len(shared) - unknown] + source.read() + bytes(16)
        text = pyppmd.Ppmd7Decoder(order, _PPMD_MEMORY).decode(stream, len(primer) + size)
        return bytes(text[len(primer) :])

    return Lossless(compress, decompress)


def zstd_with_dictionary(primer: bytes) -> Lossless:
    samples: list[Any] = [primer[at : at + 256] for at in range(0, len(primer), 256)]
    return zstd(zstandard.train_dictionary(_DICTIONARY_BYTES, samples, level=19))


PLAIN: dict[str, Callable[[], Lossless]] = {
    "gzip": lambda: Lossless(
        functools.partial(gzip.compress, compresslevel=9, mtime=0), gzip.decompress
    ),
    "bzip2": lambda: Lossless(functools.partial(bz2.compress, compresslevel=9), bz2.decompress),
    "bzip3": lambda: Lossless(bzip3, bz3.decompress),
    "xz": lambda: Lossless(
        functools.partial(lzma.compress, preset=9 | lzma.PRESET_EXTREME), lzma.decompress
    ),
    "zstd": zstd,
    "brotli": lambda: Lossless(
        functools.partial(brotli.compress, quality=11, lgwin=24), brotli.decompress
    ),
    "ppmd": lambda: ppmd(6),
    "ppmd-16": lambda: ppmd(16),
}
PRIMED: dict[str, Callable[[bytes], Lossless]] = {
    "zstd-dictionary": zstd_with_dictionary,
    "ppmd-primed": lambda primer: ppmd(6, primer),
    "ppmd-16-primed": lambda primer: ppmd(16, primer),
}


def baselines(primer: bytes = b"") -> dict[str, Lossless]:
    """The primed ones need a few kilobytes of training text."""
    primed = PRIMED if len(primer) >= 1 << 12 else {}
    return {name: make() for name, make in PLAIN.items()} | {
        name: make(primer) for name, make in primed.items()
    }


class Trip(NamedTuple):
    coded: bytes
    encode_seconds: float
    decode_seconds: float


def round_trip(name: str, codec: Lossless, data: bytes) -> Trip:
    start = time.perf_counter()
    coded = codec.compress(data)
    middle = time.perf_counter()
    if codec.decompress(coded) != data:
        raise FewbitsError(f"{name} did not decode to its input; please report this")
    return Trip(coded, middle - start, time.perf_counter() - middle)
