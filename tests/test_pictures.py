"""Images as people have them, through the codec and back."""

import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from fewbits import FewbitsError
from fewbits.data.image_files import read_images
from fewbits.pictures import distortion, reading
from tests.samples import PROFILE, chunk, noise, opened, photo, saved

IMAGE = Image.fromarray(photo())
_BEST = {"WEBP": {"lossless": True}, "AVIF": {"quality": 100}, "HEIF": {"quality": -1}}


def likeness(a, b):
    assert a.size == b.size
    return distortion.psnr(np.asarray(a.convert("RGB")), np.asarray(b.convert("RGB")))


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
        ("RGB", "AVIF", {}, "RGB"),
        ("RGB", "HEIF", {}, "RGB"),
        ("RGB", "JPEG2000", {}, "RGB"),
        ("L", "JPEG2000", {"no_jp2": True}, "L"),
        ("RGB", "PPM", {}, "RGB"),
        ("1", "PPM", {}, "L"),
        ("CMYK", "JPEG", {"icc_profile": PROFILE}, "RGB"),
        ("CMYK", "TIFF", {"icc_profile": b"broken".ljust(16) + b"CMYK"}, "RGB"),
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


@pytest.mark.parametrize("format", ["TIFF", "PNG", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_route_sees_the_same_upright_pixels(tmp_path, format, orientation):
    exif, image = Image.Exif(), IMAGE.convert("L")
    image.getexif()[ExifTags.Base.Orientation] = exif[ExifTags.Base.Orientation] = orientation
    upright, path = ImageOps.exif_transpose(image), tmp_path / f"a.{format}"
    path.write_bytes(
        saved(IMAGE.convert("L"), format, exif=exif.tobytes(), **_BEST.get(format, {}))
    )
    assert likeness(Image.fromarray(read_images(path)[0, ..., 0]), upright) > 40


def test_a_mistyped_exif_tag_does_not_matter(trip):
    entries = (0x010F, 12, 1, 38), (0x0112, 3, 1, 6)  # The make is a double, and not text.
    table = b"".join(struct.pack("<2H2I", *entry) for entry in entries)
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + table + bytes(4) + struct.pack("<d", 1.5)
    assert trip(saved(IMAGE, "JPEG", exif=exif)).size == IMAGE.size[::-1]
    assert trip(saved(IMAGE, exif=b"Exif\0\0nonsense")).size == IMAGE.size


def test_a_png_may_hold_megabytes_of_profile_and_text(photo_codec):
    chunks, profile = PngImagePlugin.PngInfo(), PROFILE + bytes(2 << 20)
    chunks.add_text("history", "a" * (3 << 20), zip=True)
    coded = photo_codec.compress(saved(IMAGE, pnginfo=chunks, icc_profile=profile))
    assert opened(photo_codec.decompress(coded, "tiff")).info["icc_profile"] == profile


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(photo_codec, options):
    whole = saved(IMAGE, "JPEG", **options)
    for ending in (b"", b"\0\0trailer" + noise(9000)):
        assert photo_codec.compress(whole[:-2] + ending) == photo_codec.compress(whole)
    progressive = saved(IMAGE, "JPEG", progressive=True)
    cuts = [whole[:-9], whole[: whole.rfind(b"\xff\xd1")][: -4 * (not options) or None]]
    for cut in (*cuts, progressive[: progressive.rfind(b"\xff\xda")]):
        with pytest.raises(FewbitsError, match="cut short"):
            photo_codec.compress(cut)


def test_a_transparent_grey_of_two_bits_survives(trip):
    chunks = {
        b"IHDR": struct.pack(">2I5B", 4, 1, 2, 0, 0, 0, 0),
        b"tRNS": b"\0\2",
        b"IDAT": zlib.compress(bytes([0, 0b00_01_10_11])),
    }
    data = saved(IMAGE)[:8] + b"".join(chunk(*each) for each in chunks.items())
    assert list(trip(data).getchannel("A").tobytes()) == [255, 255, 0, 255]


@pytest.mark.parametrize("format", ["AVIF", "HEIF", "TIFF", "WEBP", "GIF", "JPEG2000"])
def test_a_damaged_file_gives_a_picture_or_a_message(format):
    pages = {"save_all": True, "append_images": [IMAGE]} if format == "TIFF" else {}
    data, refused = saved(IMAGE, format, **pages), 0
    for at in range(0, len(data), len(data) // 9):
        for bad in (data[:at], data[:at].ljust(len(data), b"\0")):
            try:
                reading.read(bad)
            except FewbitsError:
                refused += 1
    assert refused >= 9


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "HEIF"])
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
