import os
import re
import subprocess
import sys

import numpy as np
import pytest

import fewbits
from fewbits import FewbitsError, FormatError
from fewbits.evaluation import images
from fewbits.formats import fields
from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.image.codec import grid
from fewbits.image.codec.description import Description
from fewbits.image.codec.latents import LATENTS
from fewbits.image.codec.tiles import TiledVAE
from fewbits.image.exact.prior import LatentCoder
from fewbits.pictures import distortion
from fewbits.pictures.picture import MAX_PROFILE, Picture
from tests.samples import DIGITS, GOLDEN, ROOT, noise, photo, saved

TRANSFORMS = "block", "gated", "tile", "conv", "course"


@pytest.fixture(scope="module", params=TRANSFORMS)
def codec(request):
    return fewbits.load(GOLDEN / f"{request.param}.safetensors")


def sample(codec, height, width):
    return photo(height, width)[None, ..., : codec.model.part(TiledVAE).vae.channels]


@pytest.mark.parametrize("shape", [(1, 1), (27, 29), (400, 500), (3, 900)])
def test_any_size_works(codec, shape):
    pixels = sample(codec, *shape)
    assert codec.decompress_array(codec.compress_array(pixels)).shape == pixels.shape


def test_outliers_round_trip(codec):
    rng = np.random.default_rng(0)
    z = rng.integers(-3, 4, codec.model.part(TiledVAE).latent_shape(2, 40, 50)).astype(np.int32)
    z.flat[rng.choice(z.size, 8, replace=False)] = [40000, -40000, 255, 256, -256, 257, 8e6, -8e6]
    assert (
        codec.model.part(LatentCoder).decode(codec.model.part(LatentCoder).encode(z), z.shape) == z
    ).all()


def test_the_real_rate_is_within_a_percent_of_the_estimate(codec):
    pixels = (
        sample(codec, 256, 256) if codec.model.part(TiledVAE).vae.channels == 3 else DIGITS[:300]
    )
    _, payloads, z = codec.unpack(codec.compress_array(pixels))
    assert 8 * len(payloads[0]) == pytest.approx(images.estimate(codec.model, z).sum(), rel=0.01)


def test_tiles_leave_no_seams(codec, monkeypatch):
    pixels = sample(codec, 300, 280)
    coded = codec.compress_array(pixels, effort=0)
    whole, z = codec.decompress_array(coded), codec.unpack(coded)[2]
    monkeypatch.setattr(grid, "SIDE", 12)
    assert np.abs(codec.decompress_array(coded).astype(int) - whole).max() <= 1
    assert (codec.unpack(codec.compress_array(pixels, effort=0)).values != z).mean() < 1e-3


def test_effort_lowers_the_loss(photo_codec):
    pixels, losses = photo(128, 128)[None], []
    for effort in (0, 1, 2, 3):
        coded = photo_codec.compress_array(pixels, effort=effort)
        error = distortion.mean_squared_error(pixels, photo_codec.decompress_array(coded))
        losses.append(
            error * pixels.size + photo_codec.model.part(TiledVAE).vae.beta * 8 * len(coded)
        )
    assert losses[0] > losses[1] > losses[2] > losses[3]


def test_size_and_psnr_targets(photo_codec):
    pixels = photo(160, 160)
    data, usual = saved(pixels), photo_codec.compress_array(pixels[None])
    for size in (len(usual) * 2 // 3, len(usual) * 3 // 2):
        assert 0.97 * size <= len(photo_codec.compress(data, size=size)) <= size
    wanted = distortion.psnr(pixels, photo_codec.decompress_array(usual)) - 1.5
    decoded = photo_codec.decompress_array(photo_codec.compress(data, psnr=wanted))
    assert wanted <= distortion.psnr(pixels, decoded) <= wanted + 0.1
    with pytest.raises(FewbitsError, match="out of this model's range"):
        photo_codec.compress(data, size=30)


def test_a_result_that_is_better_than_its_target_is_taken(photo_codec):
    data = saved(pixels := photo())
    finest, coarsest = (photo_codec.compress_array(pixels[None], level=n) for n in (2048, -2048))
    assert len(photo_codec.compress(data, size=10**7)) >= 0.9 * len(finest)
    assert photo_codec.compress(data, psnr=5) == coarsest


@pytest.mark.parametrize("seed", range(6))
def test_the_nearest_size_can_be_asked_for(photo_codec, seed):
    data = saved(np.frombuffer(noise(24 * 24 * 3, seed), np.uint8).reshape(24, 24, 3))
    with pytest.raises(FewbitsError) as refusal:
        photo_codec.compress(data, size=1)
    nearest = int(re.search(r"nearest is (\S+)", str(refusal.value))[1])
    assert len(photo_codec.compress(data, size=nearest)) <= nearest


def test_a_grey_model_refuses_colour(digit_codec):
    with pytest.raises(FewbitsError, match="model is grey"):
        digit_codec.compress(saved(photo()))


@pytest.mark.parametrize(("side", "message"), [(60000, "limit"), (8000, "can hold")])
def test_a_false_size_is_refused_before_decoding(photo_codec, side, message):
    rows = photo_codec.model.part(LatentCoder).strips(
        photo_codec.model.part(TiledVAE).latent_shape(1, side, side)
    )
    header = Header(BY_NAME["latents"], photo_codec.model.id).pack()
    body = Description(1, side, side, 3).pack() + fields.sized(b"a") * len(rows) + bytes(4)
    with pytest.raises(FormatError, match=message):
        photo_codec.decompress(header + body)


CLAIM = """
import resource, sys, fewbits, numpy
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.formats import fields
from fewbits.image.codec.description import Description

codec = fewbits.load(sys.argv[1])
codec.decompress_array(codec.compress_array(numpy.zeros((1, 8, 8, 1), "uint8")))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
start = Header(BY_NAME["latents"], codec.model.id).pack() + Description(1250000, 8, 8, 1).pack()
try:
    codec.decompress_array(start + fields.sized(bytes(range(153))) + bytes(4))
except fewbits.FormatError:
    print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10)
"""
FORK = """
import multiprocessing, sys, fewbits, numpy

codec, pixels = fewbits.load(sys.argv[1]), numpy.eye(600, dtype="uint8").reshape(1, 600, 200, 3)
def work(_):
    return codec.decompress_array(codec.compress_array(pixels)).shape == pixels.shape
work(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(sum(pool.map_async(work, range(2)).get(60)))
"""


def run_with(script, model):
    command = sys.executable, "-c", script, GOLDEN / f"{model}.safetensors"
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    return int(subprocess.check_output(command, cwd=ROOT, env=variables))


def test_memory_follows_what_was_really_decoded():
    assert run_with(CLAIM, "tile") < 30  # MB


def test_a_codec_works_in_forked_processes():
    assert run_with(FORK, "block") == 2


def test_a_profile_past_the_limit_is_refused_and_not_cut(photo_codec):
    header, picture = (
        photo_codec.header_for(Options()),
        Picture(photo(), None, bytes(MAX_PROFILE + 1)),
    )
    with pytest.raises(FormatError, match="past their limit"):
        photo_codec.decompress(LATENTS.compress(photo_codec.model, header, picture, Options()).data)


def test_an_array_is_not_read_from_a_file_of_text(photo_codec, text_codec):
    with pytest.raises(FewbitsError, match="needs the text model"):
        photo_codec.decompress_array(text_codec.compress(b"text"))
