"""What a walk asks of whatever predicts its bytes. It walks several lanes of text side by side.

A predictor is a NamedTuple of arrays with these three functions registered for it. rnn.py has the
network's, and Table below is the smallest.
"""

from typing import NamedTuple

import numpy as np

from fewbits.kernels.jit import interface

Predictor = tuple[object, ...]
SYMBOLS = 256
EVERY_BYTE = np.arange(SYMBOLS, dtype=np.uint8)


@interface
def advance(predictor: Predictor, count: int) -> None:
    """Prepares to predict the next byte of each of the first `count` lanes."""


@interface
def frequencies(predictor: Predictor, lane: int, cumulative: np.ndarray) -> None:
    """Fills cumulative[1:], of int32 [SYMBOLS + 1], with running sums that always rise."""


@interface
def feed(predictor: Predictor, lane: int, byte: int) -> None:
    """Takes in the byte that came."""


class Table(NamedTuple):
    """No network: the frequencies stay as they are, unless Python changes them between steps."""

    counts: np.ndarray  # int32 [lanes, SYMBOLS], all positive


@advance.register(Table)
def _stay(predictor: Table, count: int) -> None:
    pass


@frequencies.register(Table)
def _add_up(predictor: Table, lane: int, cumulative: np.ndarray) -> None:
    for symbol in range(SYMBOLS):
        cumulative[symbol + 1] = cumulative[symbol] + predictor.counts[lane, symbol]


@feed.register(Table)
def _ignore(predictor: Table, lane: int, byte: int) -> None:
    pass
