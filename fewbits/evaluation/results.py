"""What the stages measure, as it travels to the report."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from fewbits.data.parts import DataSet
from fewbits.training.history import History

BUILTIN = "built-in"  # the row of the default method with the built-in model
OURS = "fewbits"


@dataclass(frozen=True)
class Fingerprint:
    """Tells one test set from another, and nothing of what it holds."""

    sha256: str
    count: int  # of bytes or images

    @classmethod
    def of(cls, pieces: Iterable[bytes], count: int) -> Fingerprint:
        digests = b"".join(hashlib.sha256(piece).digest() for piece in pieces)
        return cls(hashlib.sha256(digests).hexdigest(), count)


@dataclass(frozen=True)
class Model:
    id: str
    bytes: int
    portable: bool
    history: History


@dataclass(frozen=True)
class TextSize:
    corpus: str
    method: str
    bytes: int | float  # a fraction only in an estimate
    original_bytes: int

    @property
    def bits_per_byte(self) -> float:
        return 8 * self.bytes / self.original_bytes


@dataclass(frozen=True)
class Corpus:
    sizes: list[TextSize]
    byte_entropy: float
    passage: list[tuple[int, float]]  # some bytes, and what each cost under the network alone


@dataclass(frozen=True)
class TextTest:
    model: Model
    corpora: dict[str, Corpus]


@dataclass(frozen=True)
class TextBaselines:
    data: DataSet
    tested: dict[str, Fingerprint]
    sizes: list[TextSize]


@dataclass(frozen=True)
class Quality:
    """Of a set of images, under one codec at one setting."""

    bpp: float
    psnr: float
    mse: float
    distortion: float  # for each sample, under the loss that was chosen
    score: float  # that in dB: for squared error, the PSNR
    ms_ssim: float | None  # None if the images are too small for it
    bytes: int
    encode_ms: int | None = None  # for a file, if it was timed
    decode_ms: int | None = None


@dataclass(frozen=True)
class Trial:
    """One point of a codec's curve."""

    method: str
    setting: str
    quality: int | None  # None if there is nothing to set
    result: Quality


@dataclass(frozen=True)
class ImageBaselines:
    data: DataSet
    tested: dict[str, Fingerprint]
    splits: dict[str, list[Trial]]


@dataclass(frozen=True)
class Estimates:
    """The steps from what training sees to the real rate, in bits per pixel."""

    noisy_bpp: float  # with the box posterior's noise
    noisy_psnr: float
    bpp: float  # of the rounded latents, under the float prior
    payload_bpp: float  # real, but without the header
    channel_bpp: list[float]


@dataclass(frozen=True)
class Crop:
    name: str
    bytes: int  # of the whole file
    psnr: float
    png: str  # base64


@dataclass(frozen=True)
class Exhibit:
    """A close look at the first test file."""

    crops: list[Crop]  # the original first
    map: str  # of the bits, as base64 PNG
    peak_bits: float
    mismatch_bpp: float
    scale_information_bpp: float


@dataclass(frozen=True)
class ImageResult:
    real: Quality
    estimates: Estimates
    loss: float  # (D + βR) / β
    single_file_bytes: int
    exhibit: Exhibit | None


@dataclass(frozen=True)
class ImageTest:
    model: Model
    splits: dict[str, ImageResult]


@dataclass(frozen=True)
class ExactSize:
    """Of a set of images, with no sample off by more than `max_error`."""

    split: str
    method: str
    max_error: int
    bytes: int
    pixels: int

    @property
    def bpp(self) -> float:
        return 8 * self.bytes / self.pixels


@dataclass(frozen=True)
class LosslessTest:
    model: Model
    sizes: list[ExactSize]


@dataclass(frozen=True)
class LosslessBaselines:
    data: DataSet
    tested: dict[str, Fingerprint]
    sizes: list[ExactSize]
