"""Tells a picture that a model cannot represent from one that has only lost detail."""

import numpy as np

from fewbits.pictures import distortion

_SIDE = 16
# Where D + βR is least, a block's mean square stays near β. Photographs' worst stay under this sum.
_LEAST, _OF_BETA, _SHARE = 0.012, 0.6, 0.005
_HOPELESS = 0.01  # 20 dB


def block_errors(original: np.ndarray, decoded: np.ndarray, peak: int) -> np.ndarray:
    """Mean squares, of pixels scaled to [0, 1]."""
    starts, rows = np.arange(0, original.shape[1], _SIDE), []
    for top in range(0, len(original), _SIDE):
        errors = np.subtract(original[top:][:_SIDE], decoded[top:][:_SIDE], dtype=np.float32)
        columns = np.einsum("rc,rc->c", *[errors.reshape(len(errors), -1)] * 2)
        rows.append(np.add.reduceat(columns, starts * errors.shape[2]) / len(errors))
    widths = np.diff([*starts, original.shape[1]]) * original.shape[2]
    return np.asarray(np.array(rows) / widths / peak**2)


def is_ruined(original: np.ndarray, decoded: np.ndarray, peak: int, beta: float) -> bool:
    errors = block_errors(original, decoded, peak)
    if (errors > _LEAST + _OF_BETA * beta).mean() > _SHARE:
        return True
    if errors.mean() < _HOPELESS:
        return False
    flat = np.broadcast_to(np.rint(original.mean()).astype(original.dtype), original.shape)
    return bool(errors.mean() > distortion.mean_squared_error(original, flat, peak))
