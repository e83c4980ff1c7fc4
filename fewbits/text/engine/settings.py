"""The three settings. All of this is part of the format."""

import sys
from typing import NamedTuple

import numpy as np

from fewbits.text.engine import contexts, mixer
from fewbits.text.engine.mixer import Rates
from fewbits.text.limits import MAX_LAYERS

NEVER = sys.maxsize
_SHORTEST_CUT = 1 << 12


class Phase(NamedTuple):
    """The network is worth most where a block begins. So a setting slows down there, which also
    keeps a shorter text from ever taking longer."""

    end: int  # in bytes of the block
    depth: int  # the most layers of a ladder that run; with 0, no network does
    lanes: int
    good_enough: float  # an error below which nothing is learned, to save time
    hurried: bool = False  # whether the network leaves out the bytes that a ranking does

    def lanes_for(self, size: int) -> int:
        """A short stretch is not worth cutting."""
        return self.lanes if size >= _SHORTEST_CUT else 1


class Setting(NamedTuple):
    name: str
    contexts: int
    selectors: int
    slot_bits: int  # of the longest block's table
    ranked_from: int  # the size of block at which the encoder ranks the bytes
    phases: tuple[Phase, ...]
    rates: tuple[Rates, Rates]  # of the sets, and of the moods

    @property
    def inputs(self) -> int:
        return mixer.FIRST_CONTEXT + self.contexts


def rates(*values: float) -> tuple[Rates, Rates]:
    return Rates(*map(np.float32, values[:3])), Rates(*map(np.float32, values[3:]))


FAST = Setting(
    "fast",
    contexts.FEW,
    5,
    20,
    1 << 15,
    (Phase(1 << 15, 1, 1, 0.03), Phase(NEVER, 0, 2, 0.03)),
    rates(0.004, 0.025, 0.5, 0.01, 0.025, 1),
)
MIXED = Setting(
    "mixed",
    contexts.SOME,
    8,
    22,
    1 << 16,
    (
        Phase(1 << 15, MAX_LAYERS, 1, 0.002),
        Phase(1 << 16, MAX_LAYERS, 2, 0.002),
        Phase(NEVER, 1, 4, 0.02, hurried=True),
    ),
    rates(0.002, 0.0125, 1, 0.003, 0.01, 1),
)
BEST = Setting(
    "best",
    contexts.ALL,
    len(mixer.SETS),
    23,
    NEVER,
    (Phase(1 << 15, MAX_LAYERS, 1, 0.0002), Phase(NEVER, MAX_LAYERS, 4, 0.0002)),
    rates(0.001, 0.0075, 4, 0.002, 0.0125, 2),
)
SETTINGS = FAST, MIXED, BEST
# A model's own text only fills the tables. The network knows it, so no mixer learns there.
READING = Phase(NEVER, 0, 1, 2)
