"""Maps the values that an image uses onto the engine's, which count up from 0."""

import io
from typing import NamedTuple

import numpy as np

from fewbits.errors import FormatError
from fewbits.formats import fields
from fewbits.system.transfer import Source

MAX_COLOURS = 256
_GREEN_FIRST = [1, 0, 2]  # and back again
_GREY, _LEVELS, _COLOURS = 1, 2, 4
_PIECE = 1 << 20  # pixels; a large image in 64 bits is gigabytes
_BRIGHTNESS = 3, 6, 1
SIGN = np.uint16(1 << 15)


class Levels(NamedTuple):
    """For uint16 or uint8 [rows, columns, 1 or 3]."""

    channels: int  # that the engine codes: 1 also for grey that was stored as colour
    low: int
    top: int
    table: np.ndarray | None = None  # uint16 [top + 1, 1 or 3]: the levels or colours in use

    def inwards(self, samples: np.ndarray) -> np.ndarray:
        if self.table is not None and self.table.shape[1] > 1:
            keys = _keys(self.table)
            order = np.argsort(keys).astype(np.uint16)
            return order[np.searchsorted(keys[order], _keys(samples))][..., None]
        chosen = samples[..., :1] if self.channels == 1 else samples[..., _GREEN_FIRST]
        if self.table is None:
            return np.ascontiguousarray(chosen - np.uint16(self.low))
        ranks = np.zeros(1 << 16, np.uint16)
        ranks[self.table[:, 0]] = range(len(self.table))
        return np.ascontiguousarray(ranks[chosen])

    def outwards(self, coded: np.ndarray) -> np.ndarray:
        """Grey stays one channel."""
        coded = coded if self.channels == 1 else coded[..., _GREEN_FIRST]
        if self.table is None:
            return np.asarray(coded + np.uint16(self.low))
        return np.asarray(self.table[coded].reshape(*coded.shape[:2], -1))

    def pack(self) -> bytes:
        flags, rest = _GREY * (self.channels == 1), fields.varint(self.low)
        if self.table is not None:
            steps = np.diff(self.table.T, prepend=np.uint16(0)).astype("<u2")
            flags |= _LEVELS if self.table.shape[1] == 1 else _COLOURS
            rest = fields.sized(fields.deflate(steps.reshape(-1, 1).view(np.uint8).T.tobytes()))
        return bytes([flags]) + fields.varint(self.top) + rest

    @classmethod
    def read(cls, source: Source, channels: int) -> Levels:
        flags, top = fields.read_varint(source, _COLOURS | _GREY), fields.read_varint(source, 65535)
        if (channels == 1 and (flags & _COLOURS or not flags & _GREY)) or flags == _COLOURS:
            raise FormatError.damaged("its channels do not fit")
        if not flags & (_LEVELS | _COLOURS):
            return cls(1 if flags else 3, fields.read_varint(source, 65535 - top), top)
        size = 2 * (top + 1) * (3 if flags & _COLOURS else 1)
        halves = io.BytesIO(fields.inflate(fields.read_sized(source, 2 * size + 64), size))
        steps = np.frombuffer(fields.read_exactly(halves, size), np.uint8).reshape(2, -1).T
        table = np.ascontiguousarray(steps).view("<u2").reshape(-1, top + 1).cumsum(1, np.uint16).T
        return cls(1 if flags & _GREY else 3, 0, top, table)


def unsigned(samples: np.ndarray) -> np.ndarray:
    """Signed ones move up by 2¹⁵."""
    return samples.view(np.uint16) ^ SIGN if samples.dtype == np.int16 else samples


def _keys(colours: np.ndarray) -> np.ndarray:
    return np.asarray(colours @ (1 << np.arange(32, -1, -16)))


def _pieces(samples: np.ndarray) -> list[np.ndarray]:
    return np.array_split(samples, min(len(samples), 1 + samples[..., 0].size // _PIECE))


def brightness(colours: np.ndarray) -> np.ndarray:
    return np.asarray(colours[:, :3] @ _BRIGHTNESS)


def _few_colours(samples: np.ndarray) -> Levels | None:
    """A palette, from dark to bright, if one will do."""
    keys = np.zeros(0, np.int64)
    for piece in [samples[::17, ::7], *_pieces(samples)]:  # The first settles it for most images.
        found = _keys(piece).ravel()
        if len(keys := np.union1d(keys, found[np.diff(found, prepend=-1) != 0])) > MAX_COLOURS:
            return None
    table = (keys[:, None] >> np.arange(32, -1, -16)).astype(np.uint16)
    return Levels(1, 0, len(table) - 1, table[np.argsort(brightness(table), kind="stable")])


def span(samples: np.ndarray) -> Levels:
    """All the values from the lowest to the highest, as an error bound needs."""
    grey = all((piece == piece[..., :1]).all() for piece in [samples[::17], *_pieces(samples)])
    low = int(samples.min())
    return Levels(1 if grey else 3, low, int(samples.max()) - low)


def fewest(samples: np.ndarray, order: np.ndarray | None = None) -> Levels:
    """For exact samples, which may skip what is not in use, as where bytes were widened. Indices
    are sorted by their values in `order`."""
    plain = span(samples)
    if not plain.top:
        return plain
    if plain.channels > 1 and (palette := _few_colours(samples)):
        return palette
    size = plain.low + plain.top + 1
    counts = np.sum([np.bincount(piece.ravel(), minlength=size) for piece in _pieces(samples)], 0)
    used = np.flatnonzero(counts).astype(np.uint16)
    if order is not None:
        ranked = used[np.argsort(order.take(used, mode="clip"), kind="stable")]
        return Levels(1, 0, len(used) - 1, ranked[:, None])
    packed, gaps = Levels(plain.channels, 0, len(used) - 1, used[:, None]), np.diff(used)
    gaps = np.minimum([gaps[0], *gaps], [*gaps, gaps[-1]])
    spared_bits = counts[used] @ np.log2(gaps) * plain.channels / samples.shape[2]
    return packed if spared_bits > max(16 * len(packed.pack()), samples.size / 50) else plain
