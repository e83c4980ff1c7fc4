"""The table of methods. The header, the API, the command line and `info` know them only from here.

Code is named as "module:name", and imported on first use, so that text never waits for PyTorch.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Kind:
    """What a model codes, and how a file's body is laid out."""

    name: str  # as a model states it
    data: str  # as a message does
    codec: str  # the subclass of Codec that `fewbits.load` returns
    describe: str  # a function that gives `info` the facts of a body, with no model
    compare: str  # the Comparison for `bench`
    is_data: str  # a function that says whether a file in a folder is such data
    suffix: str = ""  # a function that ends a decoded file's name, given the body's first bytes
    binary: bool = False  # whether decoded data is never fit for a terminal


@dataclass(frozen=True)
class Method:
    number: int  # in the header, below 128. A released one keeps its meaning for ever.
    name: str
    kind: Kind
    coding: str  # a Coding
    needs: tuple[str, ...] = ()  # a tensor from each part of the model that it uses
    chosen_by: tuple[str, ...] = ()  # DEFAULT, CODER, or a flag as Python spells it; or none
    help: str = ""  # for its flag
    takes: tuple[str, ...] = ()  # the settings in Options that it follows
    lossy: bool = False

    def suits(self, kind: str, tensors: Container[str]) -> bool:
        return kind == self.kind.name and all(name in tensors for name in self.needs)


DEFAULT = "default"  # no flag at all
CODER = "coder"  # --coder with the method's name

TEXT = Kind(
    "text",
    "text",
    "fewbits.text.codec.api:TextCodec",
    "fewbits.text.codec.blocks:describe",
    "fewbits.bench.text:compare",
    "os.path:isfile",
)
IMAGE = Kind(
    "image",
    "lossy images",
    "fewbits.image.codec.api:ImageCodec",
    "fewbits.image.codec.description:describe",
    "fewbits.bench.image:compare",
    "fewbits.data.image_files:is_image_file",
    suffix="fewbits.image.codec.description:suffix",
    binary=True,
)
LOSSLESS = Kind(
    "lossless",
    "exact images",
    "fewbits.lossless.codec.api:LosslessCodec",
    "fewbits.lossless.codec.description:describe",
    "fewbits.bench.lossless:compare",
    IMAGE.is_data,
    suffix="fewbits.lossless.codec.description:suffix",
    binary=True,
)
ORIGINAL = replace(LOSSLESS, describe="fewbits.lossless.codec.original:describe")
SEGMENTED_TEXT = replace(TEXT, describe="fewbits.text.codec.segments:describe")
NETWORK, OLD_MIXER, PRIOR = "embedding", "mixer.final", "coder.cdf"

METHODS = (
    Method(0, "range", TEXT, "fewbits.text.codec.alone:RANGE", (NETWORK,), (CODER,)),
    Method(1, "huffman", TEXT, "fewbits.text.codec.alone:HUFFMAN", (NETWORK,), (CODER,)),
    Method(2, "shannon", TEXT, "fewbits.text.codec.alone:SHANNON", (NETWORK,), (CODER,)),
    Method(3, "old-mixed", TEXT, "fewbits.retired.mixed:MIXED", (NETWORK, OLD_MIXER)),
    Method(
        4,
        "fast",
        SEGMENTED_TEXT,
        "fewbits.text.codec.mixing:FAST",
        needs=(NETWORK,),
        chosen_by=("fast",),
        help="four times as fast, and larger",
    ),
    Method(5, "mixed", SEGMENTED_TEXT, "fewbits.text.codec.mixing:MIXED", (NETWORK,), (DEFAULT,)),
    Method(
        6,
        "best",
        SEGMENTED_TEXT,
        "fewbits.text.codec.mixing:BEST",
        needs=(NETWORK,),
        chosen_by=("best",),
        help="smaller, and five times as slow",
    ),
    Method(
        16,
        "latents",
        IMAGE,
        "fewbits.image.codec.routing:ROUTED",
        needs=(PRIOR,),
        chosen_by=(DEFAULT, "lossy"),
        help="code a photograph with loss",
        takes=("effort", "size", "psnr", "keep_metadata"),
        lossy=True,
    ),
    Method(17, "pixels", IMAGE, "fewbits.image.codec.stored:STORED"),
    Method(
        18,
        "lossless",
        LOSSLESS,
        "fewbits.lossless.codec.files:LOSSLESS",
        needs=("green.0",),
        chosen_by=(DEFAULT, "lossless"),
        help="keep an image's every sample, and its metadata",
        takes=("max_error", "keep_metadata"),
    ),
    Method(19, "original", ORIGINAL, "fewbits.lossless.codec.files:ORIGINAL"),
)


def as_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _index[Key](pairs: Iterable[tuple[Key, Method]]) -> dict[Key, Method]:
    table: dict[Key, Method] = {}
    for key, method in pairs:
        if table.setdefault(key, method) is not method:
            raise ValueError(f"the methods {table[key].name} and {method.name} both take {key!r}")
    return table


BY_NUMBER = _index((method.number, method) for method in METHODS)
BY_NAME = _index((method.name, method) for method in METHODS)
CODERS = {method.name: method for method in METHODS if CODER in method.chosen_by}
FLAGS = _index((f, each) for each in METHODS for f in each.chosen_by if f not in (DEFAULT, CODER))
KINDS = {method.kind.name: method.kind for method in METHODS}
