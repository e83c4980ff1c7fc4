"""The Python interface."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from fewbits.base.errors import ModelError
from fewbits.base.modelfile import ModelFile
from fewbits.formats import store
from fewbits.formats.container import Header

if TYPE_CHECKING:
    from fewbits.image.codec import ImageCodec
    from fewbits.text.codec import TextCodec


def codec_for(file: ModelFile, keep_model: bool = True) -> "TextCodec | ImageCodec":
    # Imported here, so that text never waits for PyTorch.
    if "embedding.weight" in file.tensors:
        raise ModelError(
            "this is a network before its export; use the model.safetensors that lies beside it"
        )
    if file.kind == "text":
        from fewbits.text.codec import TextCodec

        return TextCodec(file, keep_model)
    from fewbits.image.codec import ImageCodec

    return ImageCodec(file, keep_model)


def load(path: str | os.PathLike[str]) -> "TextCodec | ImageCodec":
    """The codec for a model file. The model decides whether it codes text or images."""
    return codec_for(ModelFile.read(Path(path)))


def codec_for_header(header: Header) -> "TextCodec | ImageCodec":
    """With the model that a file carries, or else the stored copy of the one that it names."""
    codec = codec_for(
        ModelFile.parse(header.model) if header.model else store.find(header.model_id)
    )
    codec.check(header)
    return codec


def decompress(data: bytes) -> bytes:
    """Decodes a .fewb file with no model given."""
    return codec_for_header(Header.read(io.BytesIO(data))).decompress(data)
