"""Draws text from anything that gives logits for the next byte."""

from collections.abc import Callable

import numpy as np

FIRST_BYTE = ord("\n")  # what a network is told came before a text


def sample(
    feed: Callable[[int], np.ndarray],
    prime: bytes,
    length: int,
    temperature: float,
    seed: int | None,
) -> bytes:
    """The prime and `length` more bytes. `feed` takes a byte and returns the next one's logits."""
    rng, text = np.random.default_rng(seed), bytearray(prime)
    for byte in (FIRST_BYTE, *prime):
        logits = feed(byte)
    for _ in range(length):
        # The largest logit after adding Gumbel noise is a draw from the softmax.
        text.append(int(np.argmax(logits + temperature * rng.gumbel(size=256))))
        logits = feed(text[-1])
    return bytes(text)
