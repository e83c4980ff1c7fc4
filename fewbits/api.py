"""The Python interface."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

from fewbits.formats import store
from fewbits.formats.codec import Codec, codec_for
from fewbits.formats.header import Header
from fewbits.modelfile import ModelFile

if TYPE_CHECKING:
    from fewbits.image.codec.api import ImageCodec
    from fewbits.text.codec.api import TextCodec


def load(path: str | os.PathLike[str]) -> "TextCodec | ImageCodec":
    """The codec for a model file. The model decides whether it codes text or images."""
    return cast("TextCodec | ImageCodec", codec_for(ModelFile.read(Path(path))))


def codec_for_header(header: Header) -> Codec:
    """With the model that a file carries, or else the stored copy of the one that it names."""
    return codec_for(ModelFile.parse(header.model) if header.model else store.find(header.model_id))


def decompress(data: bytes) -> bytes:
    """Decodes a .fewb file with no model given."""
    return codec_for_header(Header.read(io.BytesIO(data))).decompress(data)
