"""Range-codes latents under a prior's exact twin, identically on every machine."""

import math
from collections.abc import Sequence

import numpy as np

from fewbits.coding import coders
from fewbits.coding.stream import Stream, Streams, has_overrun
from fewbits.errors import FormatError
from fewbits.image.exact import context
from fewbits.image.exact.fixed import LATENT_BITS, TOTAL_BITS
from fewbits.image.exact.latent import Tables, code_latent, read_tables
from fewbits.image.limits import MAX_CHANNELS
from fewbits.kernels.jit import kernel
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import ordered_map

_MAX_RATIO = 1 << 18  # latents that one byte of payload can hold
GROWTH = (TOTAL_BITS + LATENT_BITS) // 8 + 1  # the most bytes for one latent
_STRIP = 64  # the most rows of latents in one stream
_SMALL = 4096  # An image with fewer positions is not worth two threads.


class LatentCoder:
    """Codes int32 latents [images, rows, columns, channels] as a payload for each strip."""

    def __init__(self, model: ModelFile) -> None:
        channels = model.number("z_channels", 1, MAX_CHANNELS)
        self.tables = read_tables(model, channels)
        has_context = "coder.magnitudes" in model.tensors
        self.context = context.read_context(model, channels) if has_context else None
        # An order in which latents that are coded together lie together.
        self._axes = (1, 2, 0, 3) if has_context else (0, 1, 2, 3)

    def strips(self, shape: Sequence[int]) -> list[slice]:
        """Part of the format: the runs of latent rows that are coded apart, on separate threads."""
        _, rows, columns, _ = shape
        height = rows if rows * columns < _SMALL else min(_STRIP, -(-rows // 2))
        return [slice(top, min(top + height, rows)) for top in range(0, rows, height)]

    def encode(self, z: np.ndarray) -> list[bytes]:
        return list(ordered_map(lambda rows: self._encode_strip(z[:, rows]), self.strips(z.shape)))

    def decode(self, payloads: Sequence[bytes], shape: Sequence[int]) -> np.ndarray:
        if math.prod(shape) > _MAX_RATIO * sum(map(len, payloads)):
            raise FormatError.damaged("it claims more pixels than its payload can hold")
        shapes = [(shape[0], rows.stop - rows.start, *shape[2:]) for rows in self.strips(shape)]
        jobs = zip(payloads, shapes, strict=True)
        decoded = list(ordered_map(lambda job: self._decode_strip(*job), jobs))
        return np.concatenate(decoded, 1, out=np.empty(shape, np.int32))

    def _encode_strip(self, z: np.ndarray) -> bytes:
        streams = Streams.for_symbols([z.size], GROWTH)
        self._code(np.ascontiguousarray(z.transpose(self._axes)), streams)
        return streams.payloads()[0]

    def _decode_strip(self, payload: bytes, shape: Sequence[int]) -> np.ndarray:
        """Zeros take no memory until they are written, so a false shape costs none."""
        z = np.zeros([shape[axis] for axis in self._axes], np.int32)
        self._code(z, streams := Streams.for_reading([payload]))
        streams.refuse_overrun()
        return z.transpose(np.argsort(self._axes))

    def _code(self, z: np.ndarray, streams: Streams) -> None:
        with coders.running(coders.RANGE, streams):
            if self.context is None:
                _walk_factorised(streams.stream(), self.tables, z.reshape(-1, z.shape[3]))
            else:
                context.code(streams.stream(), self.tables, self.context, z)


@kernel
def _walk_factorised(stream: Stream, tables: Tables, z: np.ndarray) -> None:
    for place in z:
        for c in range(len(place)):
            place[c] = code_latent(stream, tables, 0, int(tables.log_scale[c]), 0, int(place[c]))
        if has_overrun(stream):
            return
