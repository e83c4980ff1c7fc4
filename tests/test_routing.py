"""What a lossy model leaves to the exact codec, and what either keeps of a file's metadata."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageOps, PngImagePlugin

import fewbits
from fewbits.pictures import distortion
from tests.samples import DIGITS, PROFILE, SRGB_PROFILE, noise, opened, photo, saved

TAG = ExifTags.Base
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">Secret place</x:xmpmeta>'


def captioned():
    draw = ImageDraw.Draw(image := Image.fromarray(photo(128, 128)))
    draw.rectangle((0, 0, 127, 31), "green")
    draw.text((2, 2), "Red text on green\nis hard to keep", "red")
    return np.asarray(image)


def error_of(codec, coded, pixels):
    return np.abs(codec.decompress_array(coded)[0].astype(int) - pixels).max()


def test_a_picture_that_the_model_would_ruin_is_kept_within_a_small_error(photo_codec, cli):
    Path("a.png").write_bytes(saved(pixels := captioned()))
    assert "cannot represent" in cli("compress", "a.png", "-m", "photo").stderr
    cli("decompress", "a.png.fewb", "-m", "photo")
    assert np.abs(np.asarray(Image.open("a.png.decoded.png"), int) - pixels).max() == 2
    assert error_of(photo_codec, Path("a.png.fewb").read_bytes(), pixels) == 2
    assert error_of(photo_codec, photo_codec.compress_array(pixels[None]), pixels) > 99
    assert error_of(photo_codec, photo_codec.compress(saved(pixels), psnr=20), pixels) > 99


def test_a_ruined_picture_takes_no_more_than_its_exact_pixels(photo_codec, exact_codec):
    pixels = np.tile(photo(32, 32), (8, 8, 1))
    pixels[:32, :128] = captioned()[:32]
    assert len(photo_codec.compress(saved(pixels))) <= len(exact_codec.compress(saved(pixels)))


def test_a_higher_psnr_never_takes_less():
    codec, data = fewbits.load("builtin:photos"), saved(photo(96, 96)[..., 1] // 4 + np.uint8(99))
    sizes = [len(codec.compress(data, psnr=psnr)) for psnr in (44, 48, 52, 56, 60)]
    assert sizes == sorted(sizes)


@pytest.mark.parametrize("shape", [(5, 8, 9), (2, 8, 9, 3), (8, 9, 3), (8, 9)])
def test_an_exact_array_opens_whole_as_a_lossy_one_would(photo_codec, exact_codec, shape):
    samples = np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)
    found = photo_codec.decompress_array(exact_codec.compress_array(samples))
    assert found.ndim == 4 and np.array_equal(found.squeeze(), samples)


def test_a_standard_profile_does_not_keep_a_picture_from_bmp(trip):
    assert trip(saved(photo(), icc_profile=SRGB_PROFILE), "bmp").format == "BMP"


def test_a_model_of_digits_takes_a_digit_but_no_photograph(digit_codec):
    grey = photo(96, 96)[..., 1:2] // 2 + np.uint8(99)
    assert error_of(digit_codec, digit_codec.compress(saved(grey[..., 0])), grey) <= 2
    assert len(digit_codec.compress(saved(DIGITS[0, ..., 0]))) < 40


@pytest.mark.parametrize("psnr", [44, 50, 99, 500])
@pytest.mark.parametrize("deep", [False, True])
def test_any_psnr_is_reached(photo_codec, psnr, deep):
    pixels = photo().astype(np.uint16) * 199 + photo()[::-1] if deep else photo()
    coded = photo_codec.compress(bytes(imagecodecs.png_encode(pixels)), psnr=psnr)
    decoded = imagecodecs.png_decode(fewbits.decompress(coded))
    peak = int(np.ptp(pixels)) if deep else 255
    assert distortion.psnr(pixels, decoded, peak) >= min(psnr, 100)


@pytest.mark.parametrize("target", [{}, {"psnr": 20}, {"psnr": 60}, {"size": 99}, {"size": 5000}])
def test_a_flat_drawing_is_stored_exactly(photo_codec, target):
    stripes = np.tile(np.frombuffer(noise(24), np.uint8).reshape(1, 8, 3), (64, 8, 1))
    coded = photo_codec.compress(bytearray(saved(stripes)), **target)
    assert np.array_equal(opened(photo_codec.decompress(coded)), stripes)


def test_a_page_of_text_takes_no_more_than_its_exact_pixels(photo_codec, exact_codec):
    page = Image.new("RGB", (256, 256), "white")
    ImageDraw.Draw(page).text((2, 2), "To be, or not to be, that is the question\n" * 19, "navy")
    coded = photo_codec.compress(data := saved(page))
    assert len(coded) <= len(exact_codec.compress(data))
    assert np.array_equal(opened(photo_codec.decompress(coded)), page)


@pytest.mark.parametrize("options", [{}, {"psnr": 50}])
def test_an_srgb_profile_costs_a_few_bytes_and_another_is_kept(photo_codec, options):
    plain, srgb, other = (
        photo_codec.compress(saved(photo(), icc_profile=each), **options)
        for each in (None, SRGB_PROFILE, PROFILE)
    )
    assert len(plain) < len(srgb) <= len(plain) + 10
    assert opened(photo_codec.decompress(srgb)).info.keys() & {"icc_profile", "srgb"}
    assert opened(photo_codec.decompress(other)).info["icc_profile"] == PROFILE


@pytest.mark.parametrize("source", ["PNG", "JPEG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize(("options", "target"), [({}, "png"), ({}, "jpg"), ({"psnr": 50}, "tiff")])
def test_exif_and_xmp_are_kept_only_when_asked(photo_codec, source, options, target):
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", XMP.decode())
    (exif := Image.Exif()).update({TAG.Make: "Secret maker", TAG.Orientation: 6})
    exif.update({TAG.XMLPacket: XMP} if source == "TIFF" else {})
    data = saved(photo(), source, exif=exif.tobytes(), xmp=XMP, pnginfo=text)
    dropped, kept = (
        photo_codec.decompress(photo_codec.compress(data, keep_metadata=keep, **options), target)
        for keep in (False, True)
    )
    assert b"Secret" not in dropped
    assert opened(kept).getexif()[TAG.Make] == "Secret maker" and opened(kept).info["xmp"] == XMP
    assert np.array_equal(ImageOps.exif_transpose(opened(kept)), opened(dropped))
    assert opened(dropped).size == (64, 80)
