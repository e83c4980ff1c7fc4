"""The compression test of a text model."""

import functools
from typing import cast

import numpy as np

from fewbits import builtin
from fewbits.errors import FewbitsError
from fewbits.evaluation import information
from fewbits.evaluation.results import BUILTIN, Corpus, TextSize
from fewbits.evaluation.text_baselines import PLAIN, Lossless, round_trip
from fewbits.formats import methods
from fewbits.formats.codec import supported_by
from fewbits.formats.coding import Options, coding_of
from fewbits.modelfile import ModelFile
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


def _code_exactly(model: ModelFile, data: bytes) -> tuple[dict[str, bytes], np.ndarray]:
    """As in the course, the three coders give bare payloads."""
    codecs = modes(TextCodec(model, keep_model=False))
    for name, method in methods.CODERS.items():
        coding = cast(Blockwise, coding_of(method))
        codecs[name] = Lossless(
            functools.partial(coding.encode_payload, model),
            functools.partial(coding.decode_payload, model, size=len(data)),
        )
    trips = ordered_map(lambda name: round_trip(name, codecs[name], data).coded, codecs)
    return dict(zip(codecs, trips, strict=True)), alone.information(model, data)


def _code_in_floats(model: ModelFile, data: bytes) -> tuple[dict[str, bytes], np.ndarray]:
    """All are bare payloads, as there is no file."""
    from fewbits.text.codec import floating  # Only this needs PyTorch.

    coded = floating.encode(model, data)
    if set(floating.decode(model, coded, len(data)).values()) != {data}:
        raise FewbitsError("the network did not decode its own bytes; it must not be random")
    return coded, floating.information(model, data)


def measure(model: ModelFile, corpus: str, data: bytes) -> Corpus:
    coded, bits = (_code_exactly if model.portable else _code_in_floats)(model, data)
    coded[BUILTIN] = round_trip(
        BUILTIN, modes(TextCodec(builtin.load("text")))["mixed"], data
    ).coded
    for name in ("gzip", "bzip2"):
        coded[f"huffman+{name}"] = round_trip(name, PLAIN[name](), coded["huffman"]).coded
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
