"""Where an image model's bits go, and why its estimates differ from a real file."""

from collections.abc import Sequence

import numpy as np
import torch

from fewbits.evaluation import information
from fewbits.image.codec.tiles import TiledVAE
from fewbits.image.losses import squared_error, to_tensor
from fewbits.image.networks.layers import box_sample

_OFFSETS = 12  # from the rounded mean; the histograms leave out the few latents further away


def bits(tiled: TiledVAE, z: np.ndarray, strips: Sequence[slice]) -> np.ndarray:
    """What the float prior charges for each of these integer latents, given the context that a
    decoder has: none from another strip."""
    return np.concatenate([_strip_bits(tiled, z[:, rows]) for rows in strips], 1)


@torch.no_grad()
def _strip_bits(tiled: TiledVAE, z: np.ndarray) -> np.ndarray:
    out = np.empty(z.shape, np.float32)
    for batch, (down, across), _ in tiled.tiles(z.shape):
        tile = torch.from_numpy(z[batch, down.read, across.read]).float().permute(0, 3, 1, 2)
        cost = tiled.vae.rate(tile).permute(0, 2, 3, 1)
        out[batch, down.write, across.write] = cost[:, down.keep, across.keep]
    return out


@torch.no_grad()
def noisy_estimate(tiled: TiledVAE, pixels: np.ndarray) -> tuple[float, float]:
    """Bits per pixel and mean squared error with the box posterior's noise in place of rounding."""
    vae, gain, rate, error = tiled.vae, torch.ones(()), 0.0, 0.0
    torch.manual_seed(0)
    for batch, (down, across), (high, wide) in tiled.tiles(tiled.latent_shape(*pixels.shape[:3])):
        x = to_tensor(pixels[batch, high.read, wide.read]).expand(-1, vae.channels, -1, -1)
        z = box_sample(vae.analyse(x, gain))
        rate += vae.rate(z)[..., down.keep, across.keep].sum().item()
        decoded = vae.transform.synthesise(z, gain)[..., high.keep, wide.keep].clamp(0, 1)
        x = x[..., high.keep, wide.keep]
        error += (
            squared_error(decoded[..., : x.shape[2], : x.shape[3]], x).sum().item() / vae.channels
        )
    return rate / pixels[..., 0].size, error / pixels[..., 0].size


@torch.no_grad()
def calibration(tiled: TiledVAE, z: np.ndarray) -> tuple[float, float]:
    """Groups latents by their predicted scale, and compares the offsets from the mean that occur
    with those that the prior expects. Returns their mismatch, and what the scale tells of the
    offset, both in bits per latent."""
    prior, sample = tiled.vae.prior, z[: max(1, 40_000 // z[0, ..., 0].size), :64, :64]
    latents = torch.from_numpy(sample).float().permute(0, 3, 1, 2)
    mean, log_scale, *more = (part.expand_as(latents).flatten() for part in prior(latents))
    offsets = (latents.flatten() - mean.round()).long()
    groups = (2 * log_scale).round().unique(return_inverse=True)[1].numpy()
    seen, expected = np.zeros((2, groups.max() + 1, 2 * _OFFSETS + 1))
    for column, offset in enumerate(range(-_OFFSETS, _OFFSETS + 1)):
        seen[:, column] = np.bincount(groups, (offsets == offset).numpy())
        expected[:, column] = np.bincount(
            groups, 2 ** -prior.bits(mean.round() + offset, mean, log_scale, *more).numpy()
        )
    if not seen.any():
        return 0.0, 0.0
    pairs = [(p, q) for p, q in zip(seen, expected, strict=True) if p.any()]
    waste = sum(p.sum() * information.kl_divergence(p, q) for p, q in pairs)
    return float(waste / seen.sum()), information.mutual_information(seen)
