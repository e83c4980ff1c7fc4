"""The Python interface."""

import io
import os
from typing import TYPE_CHECKING, cast

from fewbits import builtin
from fewbits.formats import store
from fewbits.formats.codec import Codec, codec_for, decode_joined
from fewbits.formats.header import Header
from fewbits.modelfile import ModelFile

if TYPE_CHECKING:
    from fewbits.image.codec.api import ImageCodec
    from fewbits.lossless.codec.api import LosslessCodec
    from fewbits.text.codec.api import TextCodec


def load(path: str | os.PathLike[str]) -> TextCodec | ImageCodec | LosslessCodec:
    """The codec for a model file, or a name such as "builtin:text". It decides what it codes."""
    return cast("TextCodec | ImageCodec | LosslessCodec", codec_for(builtin.named(path)))


def codec_for_header(header: Header) -> Codec:
    """With the model that a file carries, or else the one that it names: built in, or stored."""
    return codec_for(ModelFile.parse(header.model) if header.model else store.find(header.model_id))


def decompress(data: bytes) -> bytes:
    """Decodes a .fewb file with no model given."""
    source, out = io.BytesIO(data), io.BytesIO()
    decode_joined(codec_for_header, Header.read(source), source, out)
    return out.getvalue()
