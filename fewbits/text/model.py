"""A text model that is ready to code: bytes to a bare payload and back, by any method."""

from collections.abc import Iterator

import numpy as np

from fewbits.base.errors import FormatError
from fewbits.base.modelfile import ModelFile
from fewbits.base.parallel import Progress, quietly
from fewbits.coding import prefix
from fewbits.coding import range as range_coder
from fewbits.coding.coders import CODERS, MAX_BYTES_PER_SYMBOL, RANGE
from fewbits.coding.stream import Streams
from fewbits.text import exact, mixed, plain
from fewbits.text.contexts import LANE
from fewbits.text.mixer import Mixer, read_mixer, start_mixer

_SLICE = 1 << 15  # bytes coded between returns to Python


def _slices(bounds: np.ndarray, streams: Streams, progress: Progress) -> Iterator[tuple[int, int]]:
    lengths = np.diff(bounds)
    longest, steps = int(lengths[0]), -(-_SLICE // len(lengths))
    for first in range(0, longest, steps):
        yield first, min(first + steps, longest)
        if streams.overran().all():
            raise FormatError.damaged("its payload ends too early")
        progress(int((lengths - first).clip(0, steps).sum()))


class TextModel:
    """Methods are "mixed", or the name of a coder to use with the network alone."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.network = exact.read_network(file)
        self._mixer = read_mixer(file)

    def encode(self, data: bytes, method: str, progress: Progress = quietly) -> bytes:
        streams = Streams.for_writing([self._capacity(len(data), method)])
        self._code(_writable(data), streams, method, progress)
        return streams.payloads()[0]

    def decode(self, payload: bytes, size: int, method: str, progress: Progress = quietly) -> bytes:
        text = np.zeros(size, np.uint8)
        self._code(text, Streams.for_reading([payload]), method, progress)
        return text.tobytes()

    def length(self, data: bytes, method: str) -> int:
        """The length that `encode` would return, without writing the stream."""
        streams = Streams.for_writing([0])
        self._code(_writable(data), streams, method, quietly)
        return int(streams.lengths()[0])

    def information(self, data: bytes) -> np.ndarray:
        """−log₂ p of each byte under the network, in the lanes that the coders use."""
        chances = np.zeros(len(data))
        bounds = plain.cut_lanes(len(data), plain.lane_count(len(data)))
        self.code_lanes(_writable(data), bounds, Streams.for_writing([0]), chances=chances)
        return -np.log2(chances)

    def train_mixer(self, data: bytes) -> Mixer:
        """The mixer as it is after coding `data`."""
        return self._code_mixed(_writable(data), Streams.for_writing([0]), quietly)

    @staticmethod
    def _capacity(size: int, method: str) -> int:
        return size * (16 if method == "mixed" else MAX_BYTES_PER_SYMBOL) + 8

    def _code(self, text: np.ndarray, streams: Streams, method: str, progress: Progress) -> None:
        if method == "mixed":
            self._code_mixed(text, streams, progress)
        else:
            bounds = plain.cut_lanes(len(text), plain.lane_count(len(text)))
            self.code_lanes(text, bounds, streams, CODERS[method], progress)

    def code_lanes(
        self,
        text: np.ndarray,
        bounds: np.ndarray,
        streams: Streams,
        coder: int = RANGE,
        progress: Progress = quietly,
        chances: np.ndarray | None = None,
    ) -> None:
        """Runs plain.walk from the first step to the last."""
        network, lanes = exact.start(self.network, len(bounds) - 1)
        work, chances = prefix.workspace(256), np.zeros(0) if chances is None else chances
        if coder == RANGE:
            range_coder.begin(*streams)
        for steps in _slices(bounds, streams, progress):
            plain.walk(network, lanes, text, bounds, steps, streams, coder, work, chances)
        if coder == RANGE:
            range_coder.finish(*streams)

    def _code_mixed(self, text: np.ndarray, streams: Streams, progress: Progress) -> Mixer:
        count = mixed.lane_count(len(text))
        bounds, (network, lanes) = (
            plain.cut_lanes(len(text), count),
            exact.start(self.network, count),
        )
        mixer, pasts = start_mixer(self._mixer, len(text)), np.zeros(count, LANE)
        pasts["start"] = pasts["line"] = pasts["above"] = bounds[:-1]
        seen = np.zeros_like(text)
        range_coder.begin(*streams)
        for steps in _slices(bounds, streams, progress):
            mixed.walk(network, lanes, text, bounds, steps, streams.stream(), mixer, pasts, seen)
        range_coder.finish(*streams)
        return mixer


def _writable(data: bytes) -> np.ndarray:
    return np.frombuffer(bytearray(data), np.uint8)
