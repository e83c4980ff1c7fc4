"""A lossless model as a codec to test."""

from fewbits.evaluation.exact import Exact
from fewbits.lossless.codec.api import LosslessCodec
from fewbits.modelfile import ModelFile


def as_exact(model: ModelFile) -> Exact:
    """Whole files, as `compress_array` writes them."""
    codec = LosslessCodec(model, keep_model=False)
    return Exact(
        lambda images, error: codec.compress_array(images, max_error=error),
        lambda data, like, error: codec.decompress_array(data),
    )
