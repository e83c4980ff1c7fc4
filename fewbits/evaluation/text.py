"""The compression test of a text model."""

import functools
from typing import Any

import numpy as np

from fewbits.base.parallel import ordered_map
from fewbits.coding.coders import CODERS
from fewbits.evaluation import information
from fewbits.evaluation.text_baselines import PLAIN, Lossless, round_trip, size_row
from fewbits.text.codec import TextCodec

_PASSAGE = 500


def modes(codec: TextCodec) -> dict[str, Lossless]:
    """Whole files, as `fewbits compress` writes them."""
    return {
        "mixed": Lossless(codec.compress, codec.decompress),
        "fast": Lossless(functools.partial(codec.compress, fast=True), codec.decompress),
    }


def measure(codec: TextCodec, corpus: str, data: bytes) -> dict[str, Any]:
    """Rows for the table, and a passage with what each of its bytes cost. As in the course, the
    three coders' rows count bare payloads."""
    codecs = modes(codec) | {
        coder: Lossless(
            functools.partial(codec.model.encode, method=coder),
            functools.partial(codec.model.decode, size=len(data), method=coder),
        )
        for coder in CODERS
    }
    trips = ordered_map(lambda name: round_trip(name, codecs[name], data).coded, codecs)
    coded = dict(zip(codecs, trips, strict=True))
    for name in ("gzip", "bzip2"):
        coded[f"huffman+{name}"] = round_trip(name, PLAIN[name](), coded["huffman"]).coded
    bits, values = codec.model.information(data), np.frombuffer(data, np.uint8)
    sizes = {name: len(stream) for name, stream in coded.items()} | {"information": bits.sum() / 8}
    start = data.find(b"\n", len(data) // 50, len(data) // 2) + 1
    return {
        "rows": [size_row(corpus, method, size, data) for method, size in sizes.items()],
        "byte_entropy": information.entropy(np.bincount(values)),
        "passage": values[start : start + _PASSAGE].tolist(),
        "passage_bits": bits[start : start + _PASSAGE].round(2).tolist(),
    }
