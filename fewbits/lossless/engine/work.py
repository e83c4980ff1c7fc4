"""What the parts of the engine share. An array's last axis is the lanes."""

from typing import NamedTuple

import numpy as np

from fewbits.lossless.engine.front import LANES

TAPS, GUESSES, LOGISTICS = 24, 7, 3
INPUTS = 80
# The network's outputs: a logit for each logistic and each guess, and then for each logistic its
# mean, and the log of its inverse scale.
PARTS = MEANS = LOGISTICS + GUESSES
SCALES = MEANS + LOGISTICS
OUTPUTS = SCALES + LOGISTICS
NETWORKS = 4  # for green, red and blue; and for grey
GREY = NETWORKS - 1
NO_GUESS = -1

_VECTORS = {
    "samples": 1,  # an encoder's
    "base": 1,  # what the fits' target is measured from
    "prediction": 1,
    "unit": 1,  # the usual size of its error here
    "taps": TAPS,
    "guesses": GUESSES,  # a value, or NO_GUESS
    "runs": GUESSES,  # how often it has come in a row
    "misses": GUESSES,  # how often its context has lately been wrong
    "refused": 1,  # whether the pixel was taken for sure, and was not
    "inputs": INPUTS,
    "outputs": OUTPUTS,
    "slopes": OUTPUTS,
    "edges": 2,  # of the bin that was coded
}
WORK = np.dtype(
    [
        *((name, np.float32, count * LANES) for name, count in _VECTORS.items()),
        ("chances", np.int32, LANES),
        ("bits", np.int32, LANES),
        ("open", np.uint64, LANES),  # first, the lanes whose pixels the network codes
    ],
    align=True,
)


class Tile(NamedTuple):
    samples: np.ndarray  # uint16 [height, width, 1 or 3], with green first. Coding overwrites them.
    top: int  # the highest value
    error: int  # the most by which a sample may change
    page: int  # the height of one image, where several lie above each other
    rounds: int  # halvings that find a bin
