"""Coding latents under a float prior, for testing one that has no exact twin.

The bytes are real, but only the same machine and threads are sure to decode them: one last-place
difference in a probability ruins a stream. So they never go into a file.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from fewbits.coding import coders
from fewbits.coding.range import code_bits
from fewbits.coding.stream import Stream, Streams
from fewbits.errors import FewbitsError
from fewbits.image.codec.latents import Latents
from fewbits.image.codec.tiles import TiledVAE
from fewbits.image.exact.fixed import LATENT_BITS, MAX_LATENT
from fewbits.image.networks.priors import FLOOR, Law, Prior
from fewbits.image.networks.side import WithSide
from fewbits.modelfile import ModelFile

_RANKS = 2048  # values that are tried, nearest the mean first; the rest escape
_CERTAIN = 1 << 16
_GROWTH = 64  # A latent would have to be all but impossible to take more bytes.


class FloatCoder:
    """Codes int32 latents [images, rows, columns, channels] as one payload."""

    def __init__(self, model: ModelFile) -> None:
        self.prior = model.part(TiledVAE).vae.prior

    def strips(self, shape: Sequence[int]) -> list[slice]:
        return [slice(0, shape[1])]

    def encode(self, z: np.ndarray) -> list[bytes]:
        self._code(z, streams := Streams.for_symbols([z.size + 999], _GROWTH), encoding=True)
        return streams.payloads()

    def decode(self, payloads: Sequence[bytes], shape: Sequence[int]) -> np.ndarray:
        return self._code(
            np.zeros(shape, np.int32), Streams.for_reading(list(payloads)), encoding=False
        )

    @torch.no_grad()
    def _code(self, z: np.ndarray, streams: Streams, encoding: bool) -> np.ndarray:
        with coders.running(coders.RANGE, streams):
            latents = torch.from_numpy(z).permute(0, 3, 1, 2).float().contiguous()
            return (
                _code_under(self.prior, latents, streams.stream(), encoding)
                .permute(0, 2, 3, 1)
                .int()
                .numpy()
            )


def _code_under(prior: Prior, z: Tensor, stream: Stream, encoding: bool) -> Tensor:
    """To a decoder, z gives only the shape. Both sides show the prior only what has been coded."""
    predict: Callable[[Tensor], Law] = prior
    if isinstance(prior, WithSide):
        side = _code_under(prior.side_prior, prior.side(z), stream, encoding)
        predict = functools.partial(prior.predict, side=side)
    known, passes, with_all = torch.zeros_like(z), prior.passes(z).expand_as(z), predict(z)
    for number in passes.unique():
        now = passes == number
        law = tuple(each.expand_as(z)[now] for each in predict(known))
        if encoding and not all(
            map(_alike, law, (each.expand_as(z)[now] for each in with_all), strict=True)
        ):
            raise FewbitsError(
                "the prior reads latents that a decoder would not have yet; "
                "give it a method `passes` that says in which order they come"
            )
        known[now] = _code_values(prior, law, z[now], stream)
    return known


def _alike(a: Tensor, b: Tensor) -> bool:
    return torch.allclose(a, b, rtol=1e-3, atol=1e-3)


def _code_values(prior: Prior, law: Law, values: Tensor, stream: Stream) -> Tensor:
    """Asks of all the open latents at once whether they are m, then m + 1, m − 1, … from the
    rounded mean m. That needs only the prior's `bits`, so its distribution may have any shape."""
    found, open = torch.zeros_like(values), torch.arange(len(values))
    left = torch.full((len(values),), 1 + _RANKS * FLOOR, dtype=torch.float64)  # of the mass
    for rank in range(_RANKS):
        candidates = law[0].round() + (rank + 1) // 2 * (1 if rank % 2 else -1)
        mass = torch.exp2(-prior.bits(candidates, *law).double())
        hit = _code_answers(stream, mass / left.clamp(min=FLOOR), candidates == values[open])
        found[open[hit]] = candidates[hit]
        open, left, law = open[~hit], (left - mass)[~hit], tuple(each[~hit] for each in law)
        if not len(open):
            return found
    powers = 2 ** torch.arange(LATENT_BITS)
    digits = (values[open].long() + MAX_LATENT)[:, None] // powers % 2
    digits = _code_answers(stream, torch.full((digits.numel(),), 0.5), digits.flatten() == 1)
    found[open] = ((digits.view(len(open), -1) * powers).sum(1) - MAX_LATENT).float()
    return found


def _code_answers(stream: Stream, chances: Tensor, answers: Tensor) -> Tensor:
    scaled = (chances.nan_to_num() * _CERTAIN).round().clamp(1, _CERTAIN - 1)
    code_bits(stream, scaled.int().numpy(), answers.numpy())
    return answers


FLOAT_LATENTS = Latents(FloatCoder)
