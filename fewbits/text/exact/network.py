"""A model's network as a predictor, whichever kind it is."""

import numpy as np

from fewbits.kernels.jit import int64, kernel
from fewbits.modelfile import ModelFile
from fewbits.text.exact import ladder, rnn
from fewbits.text.exact.predictor import EVERY_BYTE, SYMBOLS, Predictor, advance, feed, frequencies
from fewbits.text.limits import LADDER, MAX_LAYERS


def start(
    model: ModelFile, lanes: int, depth: int = MAX_LAYERS, symbols: np.ndarray = EVERY_BYTE
) -> Predictor:
    """Fresh lanes, which are safe to use beside other threads. They give the frequencies of these
    bytes, in this order. Only a ladder can stop early."""
    if model.config.get("cell") == LADDER:
        return ladder.start(model, lanes, max(depth, 1), symbols)
    return rnn.start(model, lanes, symbols)


def logits_after(predictor: Predictor, byte: int) -> np.ndarray:
    """For drawing text in one lane."""
    _step(predictor, byte, cumulative := np.zeros(SYMBOLS + 1, np.int32))
    counts = np.diff(cumulative)
    return np.where(counts > 1, np.log(counts), -np.inf)  # 1 is only there to keep a byte codable.


@kernel
def _step(predictor: Predictor, byte: int, cumulative: np.ndarray) -> None:
    feed(predictor, int64(0), byte)
    advance(predictor, int64(1))
    frequencies(predictor, int64(0), cumulative)
