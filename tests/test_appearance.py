"""What decides how a picture is shown or printed is carried or converted, or it is refused."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms

from fewbits import FewbitsError
from fewbits.rasters import deep
from tests.samples import PROFILE, SRGB_PROFILE, chunk, opened, photo, saved

TAG = ExifTags.Base
PQ = bytes([9, 16, 0, 1])
WIDE = struct.pack(">8I", 34570, 35850, 73470, 26530, 15960, 84040, 3660, 10)
SRGB = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
GREY_PROFILE = imagecodecs.cms_profile("gray", gamma=1.0)


def png_with(tags):
    png = saved(photo())
    return png[:33] + b"".join(chunk(*each) for each in tags.items()) + png[33:]


@pytest.fixture
def as_png(photo_codec):
    return lambda data: photo_codec.decompress(photo_codec.compress(data))


@pytest.mark.parametrize(
    "tags",
    [
        {b"gAMA": (100000).to_bytes(4)},
        {b"gAMA": (45455).to_bytes(4), b"cHRM": WIDE},
        {b"cICP": PQ, b"mDCV": bytes(range(24)), b"cLLI": bytes(range(8))},
        {b"pHYs": struct.pack(">2IB", 2, 1, 0)},
    ],
    ids=["gamma", "wide gamut", "HDR", "oblong pixels"],
)
def test_png_tags_are_carried(as_png, trip, tags):
    assert all(chunk(*each) in as_png(png_with(tags)) for each in tags.items())
    with pytest.raises(FewbitsError, match="cannot hold"):
        trip(png_with(tags), "bmp" if b"gAMA" in tags else "jpg")


@pytest.mark.parametrize(
    ("tags", "shown"),
    [
        ({b"gAMA": (100000).to_bytes(4)}, (229, 168, 122)),
        ({b"cICP": bytes([12, 13, 0, 1])}, (215, 93, 31)),  # Display P3
        ({b"cICP": bytes([1, 1, 0, 1])}, (206, 114, 66)),  # BT.709
    ],
)
def test_other_formats_get_a_profile_for_the_tags(trip, tags, shown):
    profile = io.BytesIO(trip(png_with(tags), "tiff").info["icc_profile"])
    orange, srgb = Image.new("RGB", (1, 1), (200, 100, 50)), io.BytesIO(SRGB_PROFILE)
    found = ImageCms.profileToProfile(orange, profile, srgb).getpixel((0, 0))
    assert found == pytest.approx(shown, abs=2)


def test_tags_that_only_say_srgb_cost_nothing(photo_codec):
    tags = {b"gAMA": (45455).to_bytes(4), b"cHRM": SRGB, b"cICP": bytes([1, 13, 0, 1])}
    assert photo_codec.compress(png_with(tags)) == photo_codec.compress(saved(photo()))


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_hdr_codes_are_carried(as_png, format):
    data = bytearray(saved(photo(), format))
    assert b"cICP" not in as_png(bytes(data))
    at = data.index(b"nclx") + 4
    data[at : at + 4] = struct.pack(">2H", 9, 16)
    assert chunk(b"cICP", PQ) in as_png(bytes(data))


def test_a_cameras_adobe_rgb_is_carried(trip):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {TAG.ColorSpace: 65535, ExifTags.IFD.Interop: {1: "R03"}}
    assert trip(saved(photo(), "JPEG", exif=exif)).info["chromaticity"][4:6] == (0.21, 0.71)


def bmp_with_profile():
    bmp = saved(photo(), "BMP")
    header = (124).to_bytes(4, "little") + bmp[18:54] + bytes(16) + b"DEBM" + bytes(52)
    header += struct.pack("<3I", len(bmp) + 84 - 14, len(PROFILE), 0)
    return bmp[:10] + (138).to_bytes(4, "little") + header + bmp[54:] + PROFILE


def jpeg2000_with_profile():
    data = saved(photo(), "JPEG2000")
    outer, at = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = (11 + len(PROFILE)).to_bytes(4) + b"colr\2\0\0" + PROFILE
    size = int.from_bytes(data[outer : outer + 4]) + len(box) - 15
    return data[:outer] + size.to_bytes(4) + data[outer + 4 : at] + box + data[at + 15 :]


def test_a_profile_is_carried_from_every_format(trip):
    formats = "JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"
    files = [saved(photo(), format, icc_profile=PROFILE) for format in formats]
    for data in (*files, bmp_with_profile(), jpeg2000_with_profile()):
        assert trip(data).info["icc_profile"] == PROFILE


def test_a_grey_profile_never_lies_on_colour(trip):
    data = saved(np.full((16, 16), 55, np.uint8), icc_profile=GREY_PROFILE)
    assert trip(data).info["icc_profile"] == GREY_PROFILE
    converted = trip(data, "webp")
    assert not converted.info.get("icc_profile")
    assert np.mean(converted) == pytest.approx(128, abs=4)  # Linear 55 is sRGB's 128.
    assert "icc_profile" not in trip(saved(photo(), "JPEG", icc_profile=GREY_PROFILE)).info


@pytest.mark.parametrize("source", ["PNG", "JPEG", "TIFF", "BMP"])
@pytest.mark.parametrize("target", ["png", "jpg", "tiff", "bmp", "webp"])
def test_the_printed_size_is_kept(trip, source, target):
    result = trip(saved(photo(), source, dpi=(204, 98)), target)
    exif = result.getexif()
    found = result.info.get("dpi") or (exif.get(TAG.XResolution), exif.get(TAG.YResolution))
    assert tuple(map(float, found)) == pytest.approx((204, 98), abs=0.02)


def test_a_resolution_turns_with_the_picture_and_none_is_made_up(trip):
    exif = Image.Exif()
    exif[TAG.Orientation] = 6
    for format in ("JPEG", "TIFF"):
        result = trip(saved(photo(), format, exif=exif, dpi=(200, 100)))
        assert result.info["dpi"] == pytest.approx((100, 200), abs=0.02)
        assert "dpi" not in trip(saved(photo(), format, exif=exif)).info


def test_an_avif_is_cut_to_what_it_shows(trip):
    """The box that the crop replaces has its length, so that no offset moves."""
    data = saved(photo(64, 80), "AVIF", icc_profile=bytes(28))
    at = data.index(b"colrprof")
    aperture = b"clap" + struct.pack(">8i", 40, 1, 32, 1, -20, 1, -16, 1)
    data = bytearray(data[:at] + aperture + data[at + len(aperture) :])
    table = data.index(b"ipma") + 15
    data[table + 3] |= 0x80  # A crop must be marked as essential.
    assert np.abs(np.asarray(trip(bytes(data)), int) - photo(32, 40)).mean() < 9


TEN_BITS = photo().astype(np.uint16) * 4
DEEP = {
    "grey PNG": lambda: saved(TEN_BITS[..., 0]),
    "mask": lambda: saved(TEN_BITS[..., 0] // 256),
    "grey TIFF": lambda: saved(TEN_BITS[..., 0], "TIFF"),
    "palette": lambda: imagecodecs.tiff_encode(
        photo()[..., 0], photometric="palette", colormap=np.arange(768, dtype="u2").reshape(3, -1)
    ),
    "PGM": lambda: saved(TEN_BITS[..., 0], "PPM"),
    "colour PNG": lambda: imagecodecs.png_encode(TEN_BITS),
    "colour TIFF": lambda: imagecodecs.tiff_encode(TEN_BITS, photometric="rgb"),
    "PPM": lambda: b"P6 80 64 1023\n" + TEN_BITS.astype(">u2").tobytes(),
    "JPEG 2000": lambda: imagecodecs.jpeg2k_encode(TEN_BITS),
    "AVIF": lambda: imagecodecs.avif_encode(TEN_BITS, bitspersample=10),
    "HEIC": lambda: saved(TEN_BITS[..., 0] << 6, "HEIF"),
}


@pytest.mark.parametrize("name", DEEP)
def test_a_deep_picture_comes_back_in_16_bits_over_its_own_range(photo_codec, name):
    data = bytes(DEEP[name]())
    original = (picture := deep.read(data)).depth.samples(picture.pixels)
    decoded = imagecodecs.png_decode(photo_codec.decompress(photo_codec.compress(data)))
    assert decoded.dtype == np.uint16
    assert original.min() <= decoded.min() < decoded.max() <= original.max()
    assert np.corrcoef(decoded.ravel(), original.ravel())[0, 1] > 0.8


@pytest.mark.parametrize("kind", ["<u2", "<i2", ">i2"])
def test_a_deep_picture_reaches_its_psnr_against_the_original_samples(cli, kind):
    original = (TEN_BITS[..., 1].astype(int) * 3 + (-2000 if "i" in kind else 20000)).astype(kind)
    tifffile.imwrite("scan.tif", original, byteorder=kind[0])
    said = cli("compress", "scan.tif", "-m", "photo", "--psnr", "33").stderr
    cli("decompress", "scan.tif.fewb")
    decoded = imagecodecs.imread(f"scan.tif.decoded.{'tiff' if 'i' in kind else 'png'}")
    error = np.square(decoded - original.astype(float)).mean()
    psnr = 10 * np.log10(float(np.ptp(original)) ** 2 / error)
    assert decoded.dtype.str[1:] == kind[1:] and 33 <= psnr < 33.2 and f"PSNR {psnr:.2f}" in said


def test_a_deep_picture_keeps_its_alpha_exactly(photo_codec):
    clear = np.dstack([TEN_BITS, TEN_BITS[..., 0] * 61])
    coded = photo_codec.compress(bytes(imagecodecs.png_encode(clear)))
    assert (imagecodecs.png_decode(photo_codec.decompress(coded))[..., 3] == clear[..., 3]).all()


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({TAG.NewSubfileType: 1}, "RAW"),
        ({TAG.DNGVersion: b"\1\4\0\0"}, "RAW"),
        ({TAG.SubIFDs: 8}, "RAW"),
        ({TAG.SampleFormat: 3}, "floats"),
        ({TAG.TransferFunction: tuple(range(256))}, "colour space"),
    ],
)
def test_a_tiff_that_would_be_misread_is_refused(trip, tags, message):
    with pytest.raises(FewbitsError, match=message):
        trip(saved(photo()[..., 0], "TIFF", tiffinfo=tags))


def test_a_fourth_band_is_not_dropped(trip):
    with pytest.raises(FewbitsError, match="channel besides"):
        trip(saved(Image.fromarray(photo()).convert("RGBX"), "TIFF"))


def test_a_jpeg_may_lose_its_preview_but_not_its_second_view(trip):
    data = saved(photo(), "MPO", save_all=True, append_images=[Image.fromarray(photo(9, 9))])
    assert trip(data).size == (80, 64)
    second = data.index(struct.pack("<2I", 0x030000, data.index(b"\xff\xd8", 2))) + 16
    stereo = data[:second] + struct.pack("<I", 0x020002) + data[second + 4 :]
    with pytest.raises(FewbitsError, match="2 frames"):
        trip(stereo)
    assert opened(stereo).n_frames == 2
