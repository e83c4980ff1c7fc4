"""The compression test of a text model."""

import functools
from typing import cast

import numpy as np

from fewbits.evaluation import information
from fewbits.evaluation.results import Corpus, TextSize
from fewbits.evaluation.text_baselines import PLAIN, Lossless, round_trip
from fewbits.formats import methods
from fewbits.formats.codec import supported_by
from fewbits.formats.coding import Options, coding_of
from fewbits.system.parallel import ordered_map
from fewbits.text.codec import alone
from fewbits.text.codec.api import TextCodec
from fewbits.text.codec.blockwise import Blockwise

_PASSAGE = 500


def modes(codec: TextCodec) -> dict[str, Lossless]:
    """Whole files, as `fewbits compress` writes them with no flag, and with each one."""
    supported = supported_by(codec.model)
    found: dict[str, dict[str, bool]] = {
        each.name: {} for each in supported if methods.DEFAULT in each.chosen_by
    } | {flag: {flag: True} for flag, each in methods.FLAGS.items() if each in supported}
    return {
        name: Lossless(
            functools.partial(codec.encode_bytes, options=Options(flags)), codec.decompress
        )
        for name, flags in found.items()
    }


def measure(codec: TextCodec, corpus: str, data: bytes) -> Corpus:
    """As in the course, the three coders' sizes are of bare payloads."""
    codecs = modes(codec)
    for name, method in methods.CODERS.items():
        coding = cast(Blockwise, coding_of(method))
        codecs[name] = Lossless(
            functools.partial(coding.encode_payload, codec.model),
            functools.partial(coding.decode_payload, codec.model, size=len(data)),
        )
    trips = ordered_map(lambda name: round_trip(name, codecs[name], data).coded, codecs)
    coded = dict(zip(codecs, trips, strict=True))
    for name in ("gzip", "bzip2"):
        coded[f"huffman+{name}"] = round_trip(name, PLAIN[name](), coded["huffman"]).coded
    bits = alone.information(codec.model, data)
    sizes = {name: len(each) for name, each in coded.items()} | {
        "information": float(bits.sum() / 8)
    }
    start = data.find(b"\n", len(data) // 50, len(data) // 2) + 1
    passage = slice(start, start + _PASSAGE)
    return Corpus(
        [TextSize(corpus, method, size, len(data)) for method, size in sizes.items()],
        information.entropy(np.bincount(np.frombuffer(data, np.uint8))),
        list(zip(data[passage], bits[passage].round(2).tolist(), strict=True)),
    )
