"""How the encoder turns its latents into integers, at each effort. Decoders never know."""

import torch
from torch import Tensor

from fewbits.image.limits import DEFAULT_LOSS
from fewbits.image.networks.layers import soft_round
from fewbits.image.networks.vae import VAE
from fewbits.system import hardware

_STEPS = {2: 16, 3: 48}
_STRIDE, _MEMORY = 0.035, 0.99  # Adam's
_GOLDEN = (5**0.5 - 1) / 2
# In squared steps. It is far less than β implies, as training already shrank the latents.
_BIT_COST = 0.03


def choose_integers(vae: VAE, x: Tensor, gain: Tensor, effort: int) -> Tensor:
    y = vae.analyse(x, gain)
    if effort == 0:
        return y.round()
    # Nothing here feeds the coder's probabilities, so it may be approximate.
    with hardware.autocast(x.device, hardware.choose_dtype("auto", x.device)):
        z = (
            _anneal(vae, x, y, gain, _STEPS[effort])
            if effort > 1
            else _round_towards_cheaper(vae, y)
        )
        if effort == 1 and vae.loss_name == DEFAULT_LOSS:  # which that rounding counts on
            return z
        better = _loss(vae, x, z, gain) < _loss(vae, x, y.round(), gain)
    return torch.where(better.view(-1, 1, 1, 1), z, y.round())


def _loss(vae: VAE, x: Tensor, z: Tensor, gain: Tensor) -> Tensor:
    """For each image, in bits."""
    distortion = vae.distortion(vae.transform.synthesise(z, gain), x)
    return distortion * gain.square() / vae.beta + vae.rate(z).sum((1, 2, 3))


def _round_towards_cheaper(vae: VAE, y: Tensor) -> Tensor:
    """Takes the further of the two nearest integers where the bits saved outweigh the error."""
    near = y.round()
    offset = y - near
    doubtful = offset.abs() > 0.2  # Few latents are, and the rest would never move.
    value, offset, law = (
        near[doubtful],
        offset[doubtful],
        [each.expand_as(y)[doubtful] for each in vae.prior(near)],
    )
    far = value + offset.sign()
    saved = vae.prior.bits(value, *law) - vae.prior.bits(far, *law)
    near[doubtful] = torch.where(_BIT_COST * saved > 1 - 2 * offset.abs(), far, value)
    return near


def _anneal(vae: VAE, x: Tensor, y: Tensor, gain: Tensor, steps: int) -> Tensor:
    """Trains the latents themselves on this image's D + βR, as they come closer to integers."""
    phase = torch.empty_like(y).uniform_(generator=torch.Generator().manual_seed(0))
    mean, square, momentum = y * 0, y * 0, 1 - 1.2 / steps**0.5
    for step in range(steps):
        done = step / steps
        # A latent's noise covers its range evenly in a few steps, so that it cancels in the mean.
        noise = ((phase + step * _GOLDEN) % 1 - 0.5) * (0.9 - 0.55 * done)
        with torch.enable_grad():
            z = soft_round(y := y.detach().requires_grad_(), 0.2 - 0.12 * done, noise)
            (slope,) = torch.autograd.grad(_loss(vae, x, z, gain).sum(), y)
        mean.lerp_(slope, (1 - momentum) / (1 - momentum ** (step + 1)))
        square.lerp_(slope.square(), (1 - _MEMORY) / (1 - _MEMORY ** (step + 1)))
        y = y - _STRIDE * (1 - 0.9 * done) * mean / (square.sqrt() + 1e-8)
    return y.round()
