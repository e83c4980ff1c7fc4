"""Tells drawings, whose pixels mostly repeat a neighbour, from photographs."""

import numpy as np

DRAWING = 0.15  # the most that its busy share may be


def busy_share(samples: np.ndarray) -> float:
    """Of the pixels, about: those that differ both from the left and from the upper one."""
    step = 1 + len(samples) // 256 * 2
    rows, above = samples[1::step], samples[:-1:step]
    busy = (rows[:, 1:] != rows[:, :-1]).any(2) & (rows != above)[:, 1:].any(2)
    return float(busy.mean()) if busy.size else 1


def is_drawing(samples: np.ndarray) -> bool:
    return busy_share(samples) < DRAWING
