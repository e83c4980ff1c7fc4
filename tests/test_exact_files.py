"""Exact images as files: each format, its depth and its metadata, as other readers see them."""

import io
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from fewbits import FewbitsError
from fewbits.pictures import headers
from tests.samples import PROFILE, chunk, opened, photo, saved

TAG = ExifTags.Base
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">Secret place</x:xmpmeta>'
DEEP = photo(40, 50).astype(np.uint16) * 250 + photo(40, 50)[::-1] // 9


@pytest.fixture
def through(exact_codec):
    """`keep_metadata` is off by default, so a file's own bytes cannot stand in for its samples."""
    return lambda data, format="", **options: exact_codec.decompress(
        exact_codec.compress(bytes(data), **options), format
    )


def as_tiff(*pages, **options):
    with tifffile.TiffWriter(
        out := io.BytesIO(), byteorder=options.pop("order", "<"), bigtiff=options.pop("big", False)
    ) as writer:
        for page in pages:
            writer.write(page, **options)
    return out.getvalue()


def pages_of(data):
    return [page.asarray() for page in tifffile.TiffFile(io.BytesIO(data)).pages]


def exif(orientation=1):
    found = Image.Exif()
    found.update({TAG.Make: "Secret maker", TAG.Orientation: orientation})
    found.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    return found.tobytes()


PNGS = [(0, bits) for bits in (1, 2, 4, 8, 16)] + [(3, bits) for bits in (1, 2, 4, 8)]
PNGS += [(kind, bits) for kind in (2, 4, 6) for bits in (8, 16)]


@pytest.mark.parametrize(("kind", "bits"), PNGS)
def test_each_kind_of_png_keeps_its_samples_and_its_header(through, kind, bits):
    rng, row = np.random.default_rng(0), -(-13 * bits * [1, 0, 3, 1, 2, 0, 4][kind] // 8)
    chunks = [chunk(b"IHDR", struct.pack(">2I5B", 13, 9, bits, kind, 0, 0, 0))]
    chunks += [chunk(b"PLTE", rng.bytes(3 << bits)), chunk(b"tRNS", b"\x80")] if kind == 3 else []
    chunks += [chunk(b"tRNS", b"\0\1")] * (kind == 0)
    chunks += [chunk(b"IDAT", zlib.compress(b"".join(b"\0" + rng.bytes(row) for _ in range(9))))]
    data = b"".join([b"\x89PNG\r\n\x1a\n", *chunks, chunk(b"IEND", b"")])
    decoded = through(data)
    assert headers.png_chunks(decoded) == headers.png_chunks(data)
    assert np.array_equal(imagecodecs.png_decode(decoded), imagecodecs.png_decode(data))


TIFFS = {
    "colour": ([DEEP], {"photometric": "rgb", "compression": "lzw", "tile": (16, 16)}),
    "planes": ([DEEP.transpose(2, 0, 1)], {"photometric": "rgb", "planarconfig": "separate"}),
    "signed": ([DEEP[..., 0].view(np.int16)], {"order": ">"}),
    "signed bytes": ([photo()[..., 0].view(np.int8)], {"big": True}),
    "12 bits": ([DEEP[..., 0] >> 4], {"bitspersample": 12}),
    "alpha": ([DEEP[..., :2]], {"photometric": "minisblack", "extrasamples": [2]}),
    "fax": ([photo()[..., 0] > 99], {"photometric": "miniswhite"}),
    "palette": ([photo()[..., 0]], {"colormap": np.arange(768, dtype="u2").reshape(3, -1)}),
    "stack": (list(DEEP.transpose(2, 0, 1)), {}),
    "mixed pages": ([DEEP, photo()[..., 0], photo()[..., 1], DEEP[:9, :5, 0]], {}),
}


@pytest.mark.parametrize("name", TIFFS)
def test_each_kind_of_tiff_keeps_its_samples_and_its_depth(through, name):
    data = as_tiff(*TIFFS[name][0], **TIFFS[name][1])
    decoded = through(data, "tiff", lossless=True)
    assert decoded != data
    before, after = (tifffile.TiffFile(io.BytesIO(each)).pages for each in (data, decoded))
    for ours, theirs in zip(after, before, strict=True):
        assert np.array_equal(ours.asarray(), theirs.asarray())
        assert np.array_equal(ours.colormap, theirs.colormap)
        for fact in ("dtype", "bitspersample", "photometric", "description", "resolution"):
            assert getattr(ours, fact) == getattr(theirs, fact)


OTHERS = {
    "WebP": lambda: saved(np.dstack([photo(), photo()[..., 0]]), "WEBP", lossless=True),
    "GIF": lambda: saved(Image.fromarray(photo()).quantize(30), "GIF", transparency=3),
    "BMP": lambda: saved(photo(), "BMP"),
    "bilevel BMP": lambda: saved(photo()[..., 0] > 99, "BMP"),
    "JPEG": lambda: saved(photo(), "JPEG"),
    "AVIF": lambda: saved(photo(), "AVIF"),
    "HEIC": lambda: saved(photo(), "HEIF"),
    "JPEG 2000": lambda: saved(photo(), "JPEG2000"),
    "PBM": lambda: saved(photo(9, 13)[..., 0] > 99, "PPM"),
    "plain PGM": lambda: b"P2 # made by hand\n3 2\n255\n0 1 2\n253 254 255\n",
}


@pytest.mark.parametrize("name", OTHERS)
def test_each_other_format_keeps_its_samples(through, name):
    before, after = opened(data := OTHERS[name]()), opened(through(data))
    assert (after.format, after.mode) == ("PNG", before.mode)
    assert np.array_equal(after.convert("RGBA"), before.convert("RGBA"))


def test_depths_that_png_lacks_stay_as_they_are(through):
    data = b"P6\n50 40\n1000\n" + (DEEP // 70).astype(">u2").tobytes()
    assert through(data) == data
    with pytest.raises(FewbitsError, match=r"cannot hold this image's depth; write a \.pnm"):
        through(data, "png")
    for kind in ("jpeg2k", "avif"):
        data = getattr(imagecodecs, f"{kind}_encode")(DEEP >> 4, bitspersample=12)
        assert np.array_equal(pages_of(through(data))[0], imagecodecs.imread(data, kind))


@pytest.mark.parametrize("source", ["PNG", "TIFF", "WEBP", "JPEG"])
@pytest.mark.parametrize("target", ["png", "tiff", "jpg"])
def test_metadata_is_kept_only_when_asked(through, exact_codec, source, target):
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    (tags := Image.Exif()).load(exif())
    tags.update({TAG.XMLPacket: XMP} if source == "TIFF" else {})
    facts = {"exif": tags, "icc_profile": PROFILE, "dpi": (300, 150), "lossless": True}
    data = saved(photo(), source, xmp=XMP, pnginfo=text, **facts)
    for options in (
        {"lossless": True},
        {"max_error": 1, "keep_metadata": True},
        {"max_error": 1},
        {},
    ):
        image = opened(decoded := through(data, target, **options))
        assert image.info["icc_profile"] == PROFILE
        assert source == "WEBP" or np.allclose(np.float32(image.info["dpi"]), (300, 150), atol=0.02)
        if options.keys() & {"lossless", "keep_metadata"}:
            assert image.getexif()[TAG.Make] == "Secret maker" and image.info["xmp"] == XMP
            assert image.getexif().get_ifd(ExifTags.IFD.GPSInfo)[1] == "N"
        else:
            assert b"Secret" not in decoded and "xmp" not in image.info


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turn_is_applied_only_where_its_tag_is_dropped(through, orientation):
    text, tags = PngImagePlugin.PngInfo(), exif(orientation)
    text.add_text("Raw profile type exif", f"\nexif\n{len(tags)}\n{tags.hex()}\n")
    for data in (saved(photo(), pnginfo=text), saved(photo(), exif=tags)):
        assert np.array_equal(opened(through(data, lossless=True)), photo())
        assert np.array_equal(opened(through(data)), ImageOps.exif_transpose(opened(data)))
    webp = opened(through(data, "webp", lossless=True))
    assert np.array_equal(webp, photo()) and webp.getexif()[TAG.Orientation] == orientation


def test_metadata_is_found_where_pillow_does_not_look(through):
    def box(content):
        return (len(content) + 8).to_bytes(4) + b"uuid" + content

    jp2, gif, png = (saved(photo(), format) for format in ("JPEG2000", "GIF", "PNG"))
    jp2 += box(b"JpgTiffExif->JP2" + exif()[6:])
    jp2 += box(bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + XMP)
    gif = gif[:-1] + b"!\xff\x0bXMP DataXMP" + XMP + bytes([1, *range(255, -1, -1), 0]) + b";"
    images = [opened(through(data, "png", lossless=True)) for data in (jp2, gif)]
    assert [image.info["xmp"] for image in images] == [XMP, XMP]
    assert images[0].getexif()[TAG.Make] == "Secret maker"
    named = chunk(b"iCCP", b"Secret name\0\0" + zlib.compress(PROFILE))
    png = png[:33] + chunk(b"caBX", b"Secret author") + named + png[33:]
    assert through(png, lossless=True).count(b"Secret") == 2 and b"Secret" not in through(png)


def test_hdr_comes_back_as_a_png_that_names_its_depth(through):
    data = imagecodecs.avif_encode(DEEP >> 6, bitspersample=10, primaries=9, transfer=16)
    found = headers.png_chunks(decoded := through(data))
    assert (found[b"sBIT"], found[b"cICP"]) == (bytes([10] * 3), bytes([9, 16, 0, 1]))
    assert np.array_equal(imagecodecs.png_decode(decoded) >> 6, imagecodecs.avif_decode(data))


def test_a_bound_spares_what_it_would_ruin(through):
    indexed, keyed = (
        Image.fromarray(photo()).quantize(99),
        {"transparency": tuple(photo()[0, 0].tolist())},
    )
    for data in (saved(photo()[..., 0] > 99), saved(indexed), saved(photo(), **keyed)):
        assert np.array_equal(
            opened(through(data, max_error=3)).convert("RGBA"), opened(data).convert("RGBA")
        )


REFUSED = {
    "floats": lambda: as_tiff(np.zeros((9, 9), np.float32)),
    "more than 16 bits": lambda: as_tiff(np.zeros((9, 9), np.uint32)),
    "not grey, RGB": lambda: saved(Image.fromarray(photo()).convert("CMYK"), "TIFF"),
    "premultiplied": lambda: as_tiff(DEEP[..., :2], photometric="minisblack", extrasamples=[1]),
    "not listed": lambda: as_tiff(np.zeros((5, 9, 9), np.uint8), truncate=True),
    "cut short": lambda: as_tiff(DEEP)[:-9],
    "file is damaged": lambda: as_tiff(DEEP, DEEP, DEEP)[: len(as_tiff(DEEP))],
    "PNG is damaged": lambda: saved(photo())[:-30],
    "an animation": lambda: saved(photo(), save_all=True, append_images=[opened(saved(~photo()))]),
    "several pictures": lambda: saved(
        photo(), "GIF", save_all=True, append_images=[opened(saved(~photo()))]
    ),
    "follows its first": lambda: 2 * saved(photo(), "PPM"),
    "not an image": lambda: b"some text",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_kept_exactly_is_refused(exact_codec, reason):
    with pytest.raises(FewbitsError, match=f"{reason}.*plain `fewbits compress`"):
        exact_codec.compress(REFUSED[reason](), lossless=True)


def test_the_command_needs_no_model_and_names_the_output_for_what_it_holds(cli, store, monkeypatch):
    monkeypatch.setenv("FEWBITS_MODEL", "text")
    files = {"a.png": saved(photo()), "b.jpg": saved(photo(), "JPEG"), "c.tif": as_tiff(*DEEP.T)}
    for name, data in files.items():
        Path(name).write_bytes(data)
    cli("compress", "--lossless", "--rm", *files)
    cli("decompress", *(f"{name}.fewb" for name in files))
    assert np.array_equal(Image.open("a.png.decoded.png"), photo())
    assert Path("b.jpg.decoded.jpg").read_bytes() == files["b.jpg"]
    assert Path("b.jpg.fewb").stat().st_size <= len(files["b.jpg"]) + 20
    assert np.array_equal(pages_of(Path("c.tif.decoded.tiff").read_bytes()), DEEP.T)
    assert all(map(Path.exists, map(Path, files))) and not store.exists()
    assert "3 of 40×50, 16-bit grey" in cli("info", "c.tif.fewb").stdout
    cli("decompress", "c.tif.fewb", "-o", "c.png", fails="cannot hold this image's pages")
    assert "JPEG's loss" in cli("decompress", "a.png.fewb", "-o", "a.jpg").stderr
    assert cli("--lossless", "-c", "a.png").stdout_bytes == Path("a.png.fewb").read_bytes()
    assert "within 2" in cli("compress", "a.png", "--max-error", "2", "-f").stderr
    cli("compress", "a.png", "-f", "--lossless", "--max-error", "2", fails="exclude each other")
    cli("compress", "a.png", "-f", "--lossless", "-m", "text", fails="a model for exact images")
    cli("compress", "a.png", "-f", "--max-error", "1", "--psnr", "40", fails="--psnr needs")
    assert "of the size of" in cli("bench", "a.png", "c.tif", "-m", "builtin:lossless").stdout
