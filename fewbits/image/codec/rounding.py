"""How the encoder turns its latents into integers, at each effort. Decoders never know."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fewbits.image.limits import DEFAULT_LOSS
from fewbits.image.networks.vae import VAE
from fewbits.system import hardware

_STEPS = {2: 4, 3: 12}
# In squared steps. It is half of what β implies, as training already shrank the latents.
_BIT_COST = 0.06


def choose_integers(vae: VAE, x: Tensor, gain: Tensor, effort: int) -> Tensor:
    y = vae.analyse(x, gain)
    if effort == 0:
        return y.round()
    # Nothing here feeds the coder's probabilities, so it may be approximate.
    with hardware.autocast(x.device, hardware.choose_dtype("auto", x.device)):
        z = _round_towards_cheaper(vae, y)
        if vae.loss_name != DEFAULT_LOSS:  # That rounding counts on squared error, so check it.
            z = min(z, y.round(), key=lambda z: _loss(vae, x, z, gain))
        return _refine(vae, x, z, gain, _STEPS[effort]) if effort in _STEPS else z


def _loss(vae: VAE, x: Tensor, z: Tensor, gain: Tensor) -> float:
    distortion = vae.distortion(vae.transform.synthesise(z, gain), x).sum()
    return float(distortion * gain.square() / vae.beta + vae.rate(z).sum())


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


def _refine(vae: VAE, x: Tensor, z: Tensor, gain: Tensor, steps: int) -> Tensor:
    """Moves latents by ±1 where that lowers D + βR for this image.

    A latent's own bits are computed exactly. Its effect on the pixels and on its neighbours' bits
    comes from gradients, which hold only while the others stay still, so few move at a time."""
    generator = torch.Generator().manual_seed(0)
    weight = gain.square() / vae.beta

    def slope(at: Tensor) -> Tensor:
        with torch.enable_grad():
            at = at.detach().requires_grad_()
            error = vae.distortion(vae.transform.synthesise(at, gain), x).sum()
            return torch.autograd.grad(error * weight, at)[0]

    # Half of D's second derivative for each channel, from one random probe.
    probe = torch.randint(2, z.shape, generator=generator) - 0.5
    bend = (slope(z + probe) - slope(z - probe)) * probe
    curvature = bend.mean((0, 2, 3), keepdim=True)
    curvature = curvature.clamp(min=0.5 * curvature.median())
    # Squared error is nearly a parabola. Other losses weigh some places far above others, and
    # need each step checked.
    if wary := vae.loss_name != DEFAULT_LOSS:
        local = (bend / curvature).mean(1, keepdim=True)
        curvature = curvature * local.maximum(F.avg_pool2d(local, 3, 1, 1)).clamp(min=0.05)
    best = _loss(vae, x, z, gain) if wary else 0
    for step in range(steps):
        with torch.enable_grad():
            context = z.detach().requires_grad_()
            law = vae.prior(context)
            bits = vae.prior.bits(z, *law)
            pull = torch.autograd.grad(bits.sum(), context)[0] if bits.requires_grad else 0
        tilt = slope(z) + pull
        up, down = (
            sign * tilt + curvature + vae.prior.bits(z + sign, *law) - bits for sign in (1, -1)
        )
        share = 0.7 - 0.5 * step / steps
        chosen = torch.empty_like(z).uniform_(generator=generator) < share
        moved = z + torch.where(up < down, 1, -1) * (chosen & (torch.minimum(up, down) < 0))
        if not wary:
            z = moved
        elif (found := _loss(vae, x, moved, gain)) < best:
            z, best = moved, found
        else:
            curvature = curvature * 1.5
    return z
