"""Information measures in bits, for distributions given as counts or probabilities."""

import numpy as np


def _normalised(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / np.sum(weights), np.float64)


def cross_entropy(p: np.ndarray, q: np.ndarray) -> float:
    """H(p, q): the mean cost of data from p under a code made for q."""
    p, q = _normalised(p), _normalised(q)
    with np.errstate(divide="ignore"):
        return float(-np.sum(p[p > 0] * np.log2(q[p > 0])))


def entropy(p: np.ndarray) -> float:
    return cross_entropy(p, p)


def kl_divergence(p: np.ndarray, q: np.ndarray) -> float:
    """What that code wastes."""
    return cross_entropy(p, q) - entropy(p)


def mutual_information(joint: np.ndarray) -> float:
    """I(X; Y), from a table with a row for each X and a column for each Y."""
    return kl_divergence(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0)))
