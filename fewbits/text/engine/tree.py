"""How a byte becomes choices among 16."""

import itertools
from typing import NamedTuple

import numpy as np

from fewbits.errors import FormatError
from fewbits.kernels.vector import WIDTH
from fewbits.text.exact.predictor import SYMBOLS

NODES, DEPTHS = 18, 3
_DIRECT = WIDTH - 3  # ranked bytes that take one choice
_NEAR = _DIRECT + 2 * WIDTH  # and those that take at most two
RANKED = 64
_RUNS, _RUN = 256, 2048  # Counting all of a block would hold up the start.
_COVER = 0.97  # of the text, which the ranked bytes must make up


class Tree(NamedTuple):
    """Node 0 is the root. A mark is a branch's number plus one, or 0 for none."""

    order: np.ndarray  # uint8 [SYMBOLS]: the bytes, as the leaves have them from left to right
    edges: np.ndarray  # int32 [NODES, WIDTH + 1]: each branch's span of `order`
    children: np.ndarray  # int16 [NODES, WIDTH]: a byte, or SYMBOLS plus a node
    marks: np.ndarray  # uint8 [NODES, SYMBOLS + 1]: of the branch towards each byte
    closed: np.ndarray  # float32 [NODES, WIDTH]: added to the logits, to rule out empty branches
    ranked: bool


def ranking(text: np.ndarray) -> bytes:
    """The most common bytes. Prose then takes a third fewer choices, and a network in a hurry
    predicts no others. Nothing if the others matter, as in Chinese."""
    sample = np.concatenate([run[:_RUN] for run in np.array_split(text, _RUNS)])
    counts = np.bincount(sample, minlength=SYMBOLS)
    common = np.argsort(-counts, kind="stable")[:RANKED].astype(np.uint8)
    return common.tobytes() if counts[common].sum() >= _COVER * len(sample) else b""


def grow(ranked: bytes) -> Tree:
    """With no ranking, a byte is its two halves."""
    if len(set(ranked)) < len(ranked):
        raise FormatError.damaged("its ranking repeats a byte")
    order = np.array([*ranked, *sorted(set(range(SYMBOLS)) - set(ranked))], np.uint8)
    edges = np.zeros((NODES, WIDTH + 1), np.int32)
    children, marks = np.zeros((NODES, WIDTH), np.int16), np.zeros((NODES, SYMBOLS + 1), np.uint8)
    root = (
        [*range(_DIRECT), _DIRECT, _DIRECT + WIDTH, _NEAR] if ranked else range(0, SYMBOLS, WIDTH)
    )
    nodes = [[*root, SYMBOLS]]
    for node, cuts in enumerate(nodes):
        edges[node] = cuts + cuts[-1:] * (WIDTH + 1 - len(cuts))
        for branch, (start, end) in enumerate(itertools.pairwise(cuts)):
            marks[node, order[start:end]] = branch + 1
            children[node, branch] = order[start] if end - start == 1 else SYMBOLS + len(nodes)
            if end - start > 1:
                nodes.append([*range(start, end, WIDTH if end - start > WIDTH else 1), end])
    closed = np.where(np.diff(edges), 0, -60).astype(np.float32)
    return Tree(order, edges, children, marks, closed, bool(ranked))
