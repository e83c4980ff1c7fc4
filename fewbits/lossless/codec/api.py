"""The Python interface of a lossless model."""

import io

import numpy as np

from fewbits.formats.codec import Codec
from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.lossless.codec import body, original
from fewbits.lossless.codec.description import Description
from fewbits.lossless.codec.files import checked_error
from fewbits.rasters import arrays, writing
from fewbits.rasters.arrays import Axes
from fewbits.rasters.stack import check_shapes


class LosslessCodec(Codec):
    def compress(
        self,
        data: bytes,
        *,
        max_error: int | None = None,
        keep_metadata: bool = False,
        embed_model: bool = False,
        **flags: bool,
    ) -> bytes:
        """Codes an image file's content. `lossless=True` keeps its metadata too."""
        options = Options(
            flags, embed_model=embed_model, max_error=max_error, keep_metadata=keep_metadata or None
        )
        return self.encode_bytes(data, options)

    def compress_array(self, array: np.ndarray, *, max_error: int = 0) -> bytes:
        """Codes uint8, uint16 or int16 [images,] height, width[, 1 to 4 channels] as one file."""
        stack, axes = arrays.stack_of(np.asarray(array))
        check_shapes([stack.samples.shape])
        described = Description(
            writing.fitting_format([stack]), axes, checked_error(max_error), [stack]
        )
        return body.pack(self.model, self.header_for(Options()), described)

    def decompress_array(self, data: bytes) -> np.ndarray:
        """In the shape and type that it had. A palette's colours stand in for its indices."""
        self.check(header := Header.read(source := io.BytesIO(data)))
        if header.method.name == "original":
            from fewbits.rasters import reading

            stacks = reading.read(original.unpack(header, source)[1])
            return arrays.array_of(stacks, Axes.usual_for(stacks))
        found = body.unpack(self.model, header, source.read())
        return arrays.array_of(found.stacks, found.axes)
