"""Many short messages, coded side by side in lanes, each into a frame that decodes by itself."""

import contextlib
import io
import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fewbits.coding import range as range_coder
from fewbits.coding.coders import MAX_BYTES_PER_SYMBOL
from fewbits.coding.stream import Streams
from fewbits.errors import FewbitsError, FormatError
from fewbits.formats import fields
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import ordered_map
from fewbits.text.codec.alone import code_lanes
from fewbits.text.codec.blocks import check_size
from fewbits.text.exact import network

MAX_SIZE = 1 << 20
_LANES = 64
_CHECK = 3


def _check(model: ModelFile, message: bytes) -> bytes:
    return fields.pack_checksum(zlib.crc32(message, zlib.crc32(model.id)))[:_CHECK]


def _in_lanes(
    sizes: dict[int, int], code: Callable[[list[int], np.ndarray], list[bytes]]
) -> Iterator[tuple[int, bytes]]:
    """Runs `code` on batches of indices and their lane boundaries, the longest messages first."""
    order = sorted(sizes, key=lambda index: -sizes[index])
    batches = (order[first : first + _LANES] for first in range(0, len(order), _LANES))
    results = ordered_map(
        lambda batch: code(batch, np.cumsum([0, *map(sizes.__getitem__, batch)])), batches
    )
    return zip(order, (result for batch in results for result in batch), strict=True)


def compress(model: ModelFile, messages: Sequence[bytes]) -> list[bytes]:
    if max(map(len, messages), default=0) > MAX_SIZE:
        raise FewbitsError(f"a message has at most {MAX_SIZE:,} bytes; use compress for this one")

    def encode(batch: list[int], bounds: np.ndarray) -> list[bytes]:
        text = np.frombuffer(bytearray().join(messages[index] for index in batch), np.uint8)
        streams = Streams.for_symbols(np.diff(bounds).tolist(), MAX_BYTES_PER_SYMBOL)
        code_lanes(network.start(model, len(batch)), text, bounds, streams)
        return streams.payloads()

    frames = [b""] * len(messages)
    for index, payload in _in_lanes(dict(enumerate(map(len, messages))), encode):
        message = messages[index]
        body = payload if len(payload) < len(message) else message
        frames[index] = fields.varint(len(message)) + _check(model, message) + body
    return frames


def decompress(model: ModelFile, frames: Sequence[bytes]) -> list[bytes]:
    sizes, checks, bodies = {}, [], []
    for index, frame in enumerate(frames):
        source = io.BytesIO(frame)
        try:
            size = fields.read_varint(source, MAX_SIZE)
            checks.append(fields.read_exactly(source, _CHECK))
            bodies.append(source.read())
            check_size(size, bodies[-1])
        except FormatError:
            raise _refusal(index) from None
        if len(bodies[-1]) > size:
            raise _refusal(index)
        if len(bodies[-1]) < size:
            sizes[index] = size

    def decode(batch: list[int], bounds: np.ndarray) -> list[bytes]:
        text = np.zeros(bounds[-1], np.uint8)
        streams = Streams.for_reading([bodies[index] for index in batch])
        with contextlib.suppress(FormatError):  # The checks below name the frame.
            code_lanes(network.start(model, len(batch)), text, bounds, streams)
        for index, spare in zip(batch, range_coder.unread(streams), strict=True):
            if spare > 0:
                raise _refusal(index)
        return [piece.tobytes() for piece in np.split(text, bounds[1:-1])]

    decoded = dict(enumerate(bodies)) | dict(_in_lanes(sizes, decode))
    for index, message in decoded.items():
        if _check(model, message) != checks[index]:
            raise _refusal(index)
    return list(decoded.values())


def _refusal(index: int) -> FormatError:
    return FormatError(
        f"frame {index} is damaged, joined to another, or from another model; "
        "give each frame by itself to the model that made it"
    )
