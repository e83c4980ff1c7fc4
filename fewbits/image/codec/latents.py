"""The method `latents`: a β-VAE's rounded latents, range-coded under its prior's exact twin."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from fewbits.errors import FewbitsError, FormatError
from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.image.codec import targets
from fewbits.image.codec.description import Description
from fewbits.image.codec.framing import Body, Coded, Framed
from fewbits.image.codec.twin import transform_of
from fewbits.image.exact.prior import LatentCoder
from fewbits.image.limits import DEFAULT_EFFORT, MAX_EFFORT
from fewbits.modelfile import ModelFile
from fewbits.pictures import distortion
from fewbits.pictures.picture import Picture
from fewbits.system.parallel import Progress, quietly


class Coder(Protocol):
    def strips(self, shape: Sequence[int]) -> list[slice]: ...

    def encode(self, z: np.ndarray) -> list[bytes]: ...

    def decode(self, payloads: Sequence[bytes], shape: Sequence[int]) -> np.ndarray: ...


@dataclasses.dataclass(frozen=True)
class Latents(Framed):
    coder: Callable[[ModelFile], Coder]

    def code_pixels(
        self,
        model: ModelFile,
        described: Description,
        pixels: np.ndarray,
        effort: int,
        progress: Progress = quietly,
    ) -> Body:
        z = _analyse(model, described, pixels, effort, progress)
        return Body(described, model.part(self.coder).encode(z), z)

    def compress(
        self,
        model: ModelFile,
        header: Header,
        picture: Picture,
        options: Options,
        progress: Progress = quietly,
    ) -> Coded:
        pixels, described = picture.pixels[None], Description.of(picture)
        effort = DEFAULT_EFFORT if options.effort is None else options.effort

        @functools.lru_cache(1)
        def latents(level: int) -> Body:
            z = _analyse(model, described.at(level), pixels, effort, progress)
            return Body(described.at(level), [], z)

        @functools.cache
        def encode(level: int) -> bytes:
            body = latents(level)
            return body._replace(payloads=model.part(self.coder).encode(body.values)).pack(header)

        @functools.lru_cache(1)
        def decoded(level: int) -> np.ndarray:
            return np.asarray(self.pixels(model, latents(level))[0])

        if options.size is not None and options.psnr is not None:
            raise FewbitsError("a size and a PSNR cannot both be met; give one of them")
        level = 0
        if options.size is not None:
            level = targets.reach_size(lambda level: len(encode(level)), options.size)
        elif options.psnr is not None:
            level = targets.reach_psnr(
                lambda level: distortion.psnr(pixels, decoded(level), picture.peak), options.psnr
            )
        return Coded(encode(level), lambda: decoded(level))

    def payload_count(self, model: ModelFile, described: Description) -> int:
        return len(model.part(self.coder).strips(_latent_shape(model, described)))

    def values(self, model: ModelFile, described: Description, payloads: list[bytes]) -> np.ndarray:
        return model.part(self.coder).decode(payloads, _latent_shape(model, described))

    def pixels(self, model: ModelFile, body: Body) -> np.ndarray:
        described = body.description
        pixels: np.ndarray = np.empty(described.shape, described.sample_type)
        return transform_of(model).synthesise(body.values, described.level, pixels, described.peak)


def _analyse(
    model: ModelFile, described: Description, pixels: np.ndarray, effort: int, progress: Progress
) -> np.ndarray:
    tiled = transform_of(model)
    if effort not in range(MAX_EFFORT + 1):
        raise FewbitsError(f"the effort is {effort}; use 0 to {MAX_EFFORT}")
    if pixels.shape[3] > tiled.channels:
        raise FewbitsError(
            "the image has colour and the model is grey; use a model trained on colour images"
        )
    pixels = np.broadcast_to(pixels, (*pixels.shape[:3], tiled.channels))
    return tiled.analyse(pixels, described.level, effort, progress, described.peak)


def _latent_shape(model: ModelFile, described: Description) -> tuple[int, ...]:
    tiled = transform_of(model)
    if described.channels > tiled.channels:
        raise FormatError.damaged("it claims colour from a grey model")
    return tiled.latent_shape(*described.shape[:3])


LATENTS = Latents(LatentCoder)
