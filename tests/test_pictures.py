"""Images as people have them, through the codec and back."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from fewbits import FewbitsError
from fewbits.data import pictures
from tests.samples import opened, photo, saved

IMAGE = Image.fromarray(photo())
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def trip(photo_codec):
    return lambda data, *format: opened(photo_codec.decompress(photo_codec.compress(data), *format))


def likeness(a, b):
    assert a.size == b.size
    return pictures.psnr(np.asarray(a.convert("RGB")), np.asarray(b.convert("RGB")))


@pytest.mark.parametrize(
    ("mode", "format", "options", "result"),
    [
        ("RGB", "PNG", {}, "RGB"),
        ("P", "PNG", {}, "RGB"),
        ("L", "PNG", {}, "L"),
        ("1", "PNG", {}, "L"),
        ("RGB", "JPEG", {"progressive": True}, "RGB"),
        ("CMYK", "JPEG", {}, "RGB"),
        ("RGB", "WEBP", {}, "RGB"),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}, "RGB"),
        ("RGB", "BMP", {}, "RGB"),
    ],
)
def test_each_kind_of_file(trip, mode, format, options, result):
    data = saved(IMAGE.convert(mode, dither=Image.Dither.NONE), format, **options)
    assert trip(data).mode == result and likeness(trip(data), opened(data)) > 25


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_survives_exactly(trip, mode):
    image, alpha = IMAGE.convert(mode), Image.fromarray(photo()[::-1, :, 0])
    image.putalpha(alpha)
    assert trip(saved(image)).mode == mode
    assert trip(saved(image)).getchannel("A").tobytes() == alpha.tobytes()
    with pytest.raises(FewbitsError, match="transparency"):
        trip(saved(image), "jpg")


def test_a_transparent_palette_entry_survives(trip):
    image = IMAGE.quantize(8)
    hidden = np.asarray(trip(saved(image, transparency=3)).getchannel("A")) == 0
    assert hidden.any() and (hidden == (np.asarray(image) == 3)).all()


def test_rotation_is_honoured_and_location_is_dropped(trip):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.IFD.GPSInfo] = 6, {1: "N"}
    result = trip(saved(IMAGE, "JPEG", quality=98, exif=exif))
    assert likeness(result, IMAGE.rotate(-90, expand=True)) > 25 and not result.getexif()


def test_the_colour_space_is_carried_along(trip):
    assert trip(saved(IMAGE, "JPEG", icc_profile=PROFILE)).info["icc_profile"] == PROFILE
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100000).to_bytes(4))
    assert trip(saved(IMAGE, pnginfo=chunks)).info["gamma"] == 1


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_16_bits_are_scaled_and_the_user_is_told(format):
    wide = np.array([[0, 255, 257 * 100, 65535]], np.uint16)
    picture = pictures.read(io.BytesIO(saved(wide, format)))
    assert picture.pixels.ravel().tolist() == [0, 1, 100, 255] and "16-bit" in picture.notes[0]


def test_a_wide_tiff_says_what_white_is():
    def read(data):
        return pictures.read(io.BytesIO(data)).pixels.ravel().tolist()

    wide = np.array([[0xFFFF, 0x00F0]], np.uint16)
    assert read(saved(wide, "TIFF", tiffinfo={262: 0})) == [0, 254]
    sixteen, twelve = (struct.pack("<2HIH", 258, 3, 1, bits) for bits in (16, 12))
    assert read(saved(wide, "TIFF").replace(sixteen, twelve)) == [255, 254]  # FFF, FF0


@pytest.mark.parametrize("format", ["AVIF", "TIFF", "WEBP", "GIF", "JPEG2000"])
def test_a_damaged_file_gives_a_picture_or_a_message(format):
    pages = {"save_all": True, "append_images": [IMAGE]} if format == "TIFF" else {}
    data, refused = saved(IMAGE, format, **pages), 0
    for at in range(0, len(data), len(data) // 9):
        for bad in (data[:at], data[:at].ljust(len(data), b"\0")):
            try:
                pictures.read(io.BytesIO(bad))
            except FewbitsError:
                refused += 1
    assert refused >= 9


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF"])
def test_animations_and_pages_are_refused(trip, format):
    with pytest.raises(FewbitsError, match="2 frames or pages"):
        trip(saved(IMAGE, format, save_all=True, append_images=[IMAGE.rotate(9)]))


@pytest.mark.parametrize("side", [9000, 60000])
def test_too_many_pixels_are_refused_from_the_header(trip, side):
    data = bytearray(saved(IMAGE))
    data[16:24] = struct.pack(">2I", side, side)
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    with pytest.raises(FewbitsError, match="past the limit"):
        trip(bytes(data))


@pytest.mark.parametrize(
    "data", [b"", b"text", saved(IMAGE)[:999], saved(IMAGE, "JPEG")[:-99]], ids=range(4)
)
def test_an_unreadable_file_is_refused(trip, data):
    with pytest.raises(FewbitsError, match="be read"):
        trip(data)


@pytest.mark.parametrize(("suffix", "format"), [("jpg", "JPEG"), ("webp", "WEBP"), ("TIF", "TIFF")])
def test_output_formats(trip, suffix, format):
    assert trip(saved(IMAGE), suffix).format == format
