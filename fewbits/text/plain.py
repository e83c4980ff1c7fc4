"""Coding with the network alone: fast mode, and the course's Huffman and Shannon coding."""

import numpy as np

from fewbits.coding.coders import code
from fewbits.coding.stream import Stream, Streams
from fewbits.kernels.jit import int64, kernel
from fewbits.text.exact import Lanes, Network, advance, frequencies


def lane_count(size: int) -> int:
    """Part of the format. More lanes are faster, and each costs a few bytes to warm up."""
    return 1 if size < 1 << 13 else 4 if size < 1 << 16 else 16


def cut_lanes(size: int, count: int) -> np.ndarray:
    """The boundaries of `count` runs of nearly equal length, the longer ones first."""
    lanes = np.arange(count + 1)
    return lanes * (size // count) + np.minimum(lanes, size % count)


@kernel
def walk(
    network: Network,
    lanes: Lanes,
    text: np.ndarray,
    bounds: np.ndarray,
    steps: tuple[int, int],
    streams: Streams,
    coder: int,
    work: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Codes these steps of every lane, where lane i is text[bounds[i]:bounds[i + 1]] and no lane
    is longer than the one before. The lanes share one stream, or have one each. If `chances` is
    not empty, it receives each byte's probability."""
    count = len(bounds) - 1
    for step in range(steps[0], steps[1]):
        while count and bounds[count - 1] + step >= bounds[count]:
            count -= 1
        advance(network, lanes, count)
        for lane in range(count):
            stream = Stream(streams.buffer, streams.states[min(lane, len(streams.states) - 1)])
            frequencies(network, lanes, lane)
            cumulative, at = lanes.cumulative, bounds[lane] + step
            byte = code(coder, stream, cumulative, int64(text[at]), work)
            text[at] = lanes.previous[lane] = byte
            if len(chances):
                chances[at] = (cumulative[byte + 1] - cumulative[byte]) / cumulative[256]
