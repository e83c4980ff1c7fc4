"""The twin of the transform `gated`, which gives the same pixels on every machine.

Maps have BITS fractional bits. Latents and pixels are in units of the pixels' range instead, so
that any β fits into 16 bits: the amplitude is the number of quantisation steps in that range.
"""

from typing import NamedTuple

import numpy as np

from fewbits.image.exact import features
from fewbits.image.limits import MAX_CHANNELS, MAX_WIDTH
from fewbits.image.networks.layout import (
    BEND_REACH,
    DECODER_GATES,
    ENCODER_GATES,
    FILTER_SHARE,
    ONE,
)
from fewbits.kernels.convolution import (
    PEAK,
    Convolution,
    inside,
    put,
    repeat_edges,
    widened,
)
from fewbits.kernels.curves import within
from fewbits.kernels.dense import clamp
from fewbits.kernels.jit import kernel
from fewbits.kernels.vector import WIDTH, load, spread
from fewbits.modelfile import ModelFile, damaged

STRIDE, _PIXEL_REACH = 8, 2
ENCODER_REACH = 1 + BEND_REACH + ENCODER_GATES  # in latents
DECODER_REACH = BEND_REACH + DECODER_GATES + _PIXEL_REACH
_PIXEL_BITS = 14
_PIXEL, _LATENT = 1 << _PIXEL_BITS, 1 << 11
Place = tuple[slice, slice]  # rows and columns of latents


class Gate(NamedTuple):
    value: Convolution
    gate: Convolution
    around: np.ndarray  # float32 [9 weights and a bias, channels]
    narrow: Convolution

    def __call__(self, x: np.ndarray) -> np.ndarray:
        _pass(self.value(x), self.around, passed := self.gate(x))
        return self.narrow(passed, skip=x)


class Correction(NamedTuple):
    first: Convolution
    gates: list[Gate]
    last: Convolution

    def hidden(self, features: np.ndarray) -> np.ndarray:
        x = self.first(features)
        for gate in self.gates:
            x = gate(x)
        return x


class Gated:
    def __init__(self, model: ModelFile) -> None:
        self.model, self.channels = model, model.number("channels", 1, 3)
        self.z_channels, c = model.number("z_channels", 1, MAX_CHANNELS), self.channels
        self.width, z = model.number("width", 2, MAX_WIDTH), self.z_channels
        self.scale, thin = float(self._read("scale", 1)[0]), max(self.width // 4, 2)
        if self.channels == 2 or not 2**-20 < self.scale < 2**20:
            raise damaged("its channels or scale make no sense")
        self.inverse_spread = widened(self._read("inverse_spread", z) * ONE).astype(np.float32)
        self.down = Convolution.of(self._unshuffled("linear_down", z, STRIDE), np.zeros(z))
        self.before = self._correction("before", ENCODER_GATES)
        self.after = self._correction("after", DECODER_GATES)
        self.up = self._up("linear_up", z, STRIDE, np.zeros(c * STRIDE**2))
        edges = self._unshuffled("edges", thin, 2)
        edges = 3 * (edges - edges.mean((1, 2), keepdims=True))
        self.edges = Convolution.of(edges, self._read("edges.bias", thin) * ONE)
        self.filter = [Convolution.of(*self._layer(f"filter.{n}", thin, thin, 3)) for n in (1, 3)]
        self.last = self._up("filter.5", thin, 2, self._read("filter.5.bias", 4 * c) * ONE)

    def _read(self, name: str, *shape: int) -> np.ndarray:
        return self.model.floats(f"transform.{name}", shape)

    def _layer(self, name: str, outputs: int, inputs: int, size: int = 1) -> tuple[np.ndarray, ...]:
        weight = self._read(f"{name}.weight", outputs, inputs, size, size).transpose(0, 2, 3, 1)
        return widened(weight), self._read(f"{name}.bias", outputs) * ONE

    def _unshuffled(self, name: str, outputs: int, stride: int) -> np.ndarray:
        """A Down's weights, as those of a plain convolution with that stride."""
        weight = self._read(f"{name}.weight", outputs, self.channels * stride**2, 2, 2)
        weight = weight.reshape(outputs, self.channels, stride, stride, 2, 2)
        return weight.transpose(0, 4, 2, 5, 3, 1).reshape(outputs, 2 * stride, 2 * stride, -1)

    def _up(self, name: str, inputs: int, stride: int, bias: np.ndarray) -> Convolution:
        """Its outputs are the pixels of a block, in reading order."""
        order = np.arange(len(bias)).reshape(-1, stride**2).T.ravel()
        weight = self._read(f"{name}.weight", len(bias), inputs, 2, 2).transpose(0, 2, 3, 1)
        return Convolution.of(widened(weight[order]), bias[order])

    def _correction(self, name: str, count: int) -> Correction:
        width, z, gates = self.width, self.z_channels, []
        for at in (f"{name}.{2 + n}" for n in range(count)):
            halves = (np.split(each, 2) for each in self._layer(f"{at}.wide", 2 * width, width))
            value, gate = map(Convolution.of, *halves, strict=True)
            around = self._read(f"{at}.around.weight", width, 1, 3, 3).reshape(width, 9).T
            around = np.vstack([around, self._read(f"{at}.around.bias", width) * ONE])
            narrow = Convolution.of(*self._layer(f"{at}.narrow", width, width))
            gates.append(Gate(value, gate, widened(around).astype(np.float32, "C"), narrow))
        first = self._read(f"{name}.0.weight", width, features.count(z), 1, 1)[..., 0, 0]
        first = features.arranged(first, z)[:, None, None]
        return Correction(
            Convolution.of(first, self._read(f"{name}.0.bias", width) * ONE),
            gates,
            Convolution.of(*self._layer(f"{name}.{2 + count}", z, width)),
        )

    def analyse(self, pixels: np.ndarray, gain: float, peak: int, place: Place) -> np.ndarray:
        """[height, width, channels] to the float32 latents of this place."""
        amplitude, edge = self.scale * gain, STRIDE // 2
        levels = np.rint((np.arange(peak + 1) / peak - 0.5) * _PIXEL).astype(np.int16)
        spare = [(edge, edge + -side % STRIDE) for side in pixels.shape[:2]]
        x = self.down(np.pad(levels[pixels], [*spare, (0, 0)], "edge"), STRIDE, _LATENT / _PIXEL)
        y = inside(x) * np.float32(amplitude / _LATENT)
        x, part = _near(features.describe(y, self.inverse_spread, 0)[0], place, ENCODER_GATES)
        change = inside(self.before.last(self.before.hidden(x)))[part] * np.float32(1 / ONE)
        return np.asarray(y[place] + change)[..., : self.z_channels]

    def synthesise(self, z: np.ndarray, gain: float, peak: int, place: Place) -> np.ndarray:
        """Latents [rows, columns, z_channels], once rounded, to the uint16 pixels of this place."""
        amplitude, z = self.scale * gain, widened(np.rint(z, dtype=np.float32, order="C"))
        maps = features.describe(z, self.inverse_spread, _LATENT / amplitude)
        (x, _), (plain, place) = (_near(each, place, DECODER_GATES + _PIXEL_REACH) for each in maps)
        share = _LATENT / ONE / amplitude
        x = self.after.last(self.after.hidden(x), 1, share, share, np.ascontiguousarray(plain))
        x, place = _near(x, place, _PIXEL_REACH)
        image = repeat_edges(self._shuffled(self.up(repeat_edges(x), 1, _PIXEL / _LATENT), STRIDE))
        x = self.edges(image, 2, amplitude * ONE / _PIXEL, least=0)
        for layer in self.filter:
            x = layer(x, least=0)
        share = FILTER_SHARE * _PIXEL / ONE / amplitude
        changes = self._shuffled(self.last(repeat_edges(x), 1, share, share), 2)
        high, wide = (slice(1 + side.start * STRIDE, 1 + side.stop * STRIDE) for side in place)
        pixels = np.empty(changes[high].shape, np.uint16)
        _paint(image[high].ravel(), changes[high].ravel(), peak, pixels.ravel())
        return pixels[:, wide]

    def _shuffled(self, blocks: np.ndarray, stride: int) -> np.ndarray:
        """An Up's outputs as an image, with a frame of one pixel."""
        blocks, edge = inside(blocks)[..., : self.channels * stride**2], stride // 2 - 1
        runs = blocks.view(f"V{2 * stride * self.channels}").swapaxes(1, 2).copy()
        image = runs.view(np.int16).reshape(stride * len(blocks), -1, self.channels)
        return image[edge : len(image) - edge, edge : image.shape[1] - edge]


def _near(x: np.ndarray, place: Place, reach: int) -> tuple[np.ndarray, Place]:
    """The part of a map that is within reach of a place, and where the place is in that."""
    rows, columns = place
    top, left = max(rows.start - reach, 0), max(columns.start - reach, 0)
    moved = (
        slice(rows.start - top, rows.stop - top),
        slice(columns.start - left, columns.stop - left),
    )
    return x[top : rows.stop + reach + 2, left : columns.stop + reach + 2], moved


@kernel
def _pass(values: np.ndarray, around: np.ndarray, gates: np.ndarray) -> None:
    """Replaces each gate by what it lets through."""
    rows, columns, channels = values.shape
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            for c in range(0, channels, WIDTH):
                at, seen = (row * columns + column) * channels + c, load(around, 9 * channels + c)
                for n in range(9):
                    near = at + ((n // 3 - 1) * columns + n % 3 - 1) * channels
                    seen += load(values, near) * load(around, n * channels + c)
                share = within(load(gates, at) * spread(1 / (3 * ONE)), 0.5) + spread(0.5)
                put(gates, at, seen * share, -PEAK)


@kernel
def _paint(image: np.ndarray, changes: np.ndarray, peak: int, out: np.ndarray) -> None:
    for i in range(len(image)):
        value = clamp(int(image[i]) + int(changes[i]) + _PIXEL // 2, 0, _PIXEL)
        out[i] = (value * peak + _PIXEL // 2) >> _PIXEL_BITS
