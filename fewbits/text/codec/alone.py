"""Coding with one predictor alone, as in the course: by range, Huffman or Shannon coding."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewbits.coding import coders, prefix
from fewbits.coding.coders import code
from fewbits.coding.stream import Stream, Streams
from fewbits.kernels.jit import int64, kernel
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import Progress, quietly
from fewbits.text.codec.blockwise import Blockwise, writable
from fewbits.text.exact import network
from fewbits.text.exact.lanes import cut_lanes, slices, still_going
from fewbits.text.exact.predictor import SYMBOLS, Predictor, advance, feed, frequencies

Start = Callable[[ModelFile, int], Predictor]  # a fresh predictor for this many lanes


class Work(NamedTuple):
    cumulative: np.ndarray  # int32 [SYMBOLS + 1]
    codes: np.ndarray  # from prefix.workspace
    chances: np.ndarray  # float64: receives each byte's probability, unless it is empty

    @classmethod
    def new(cls, chances: int = 0) -> Work:
        return cls(np.zeros(SYMBOLS + 1, np.int32), prefix.workspace(SYMBOLS), np.zeros(chances))


def lanes_for(size: int) -> np.ndarray:
    """Part of the format. More lanes are faster, and each costs a few bytes to warm up."""
    return cut_lanes(size, 1 if size < 1 << 13 else 4 if size < 1 << 16 else 16)


@kernel
def walk(
    predictor: Predictor,
    text: np.ndarray,
    bounds: np.ndarray,
    streams: Streams,
    coder: int,
    work: Work,
    steps: tuple[int, int],
) -> None:
    """Codes these steps of every lane. The lanes share one stream, or have one each."""
    count, cumulative = len(bounds) - 1, work.cumulative
    for step in range(steps[0], steps[1]):
        count = still_going(bounds, step, count)
        advance(predictor, count)
        for lane in range(count):
            stream = Stream(streams.buffer, streams.states[min(lane, len(streams.states) - 1)])
            frequencies(predictor, lane, cumulative)
            at = bounds[lane] + step
            text[at] = byte = code(coder, stream, cumulative, int64(text[at]), work.codes)
            feed(predictor, lane, byte)
            if len(work.chances):
                work.chances[at] = (cumulative[byte + 1] - cumulative[byte]) / cumulative[SYMBOLS]


def code_lanes(
    predictor: Predictor,
    text: np.ndarray,
    bounds: np.ndarray,
    streams: Streams,
    coder: int = coders.RANGE,
    progress: Progress = quietly,
    work: Work | None = None,
) -> None:
    """Walks from the first step to the last."""
    work = work or Work.new()
    with coders.running(coder, streams):
        for steps in slices(bounds, streams, progress):
            walk(predictor, text, bounds, streams, coder, work, steps)


def information(model: ModelFile, data: bytes) -> np.ndarray:
    """−log₂ p of each byte under the network, in the lanes that the coders use."""
    bounds, work = lanes_for(len(data)), Work.new(len(data))
    predictor = network.start(model, len(bounds) - 1)
    code_lanes(predictor, writable(data), bounds, Streams.for_writing([0]), work=work)
    return np.asarray(-np.log2(work.chances))


def alone(start: Start, coder: int = coders.RANGE) -> Blockwise:
    """The method that gives a predictor's frequencies straight to a coder."""

    def code_block(
        model: ModelFile, text: np.ndarray, streams: Streams, progress: Progress
    ) -> None:
        bounds = lanes_for(len(text))
        code_lanes(start(model, len(bounds) - 1), text, bounds, streams, coder, progress)

    return Blockwise(code_block, coders.MAX_BYTES_PER_SYMBOL)


RANGE = alone(network.start, coders.RANGE)
HUFFMAN = alone(network.start, coders.HUFFMAN)
SHANNON = alone(network.start, coders.SHANNON)
