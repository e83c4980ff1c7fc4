"""Inputs that several tests share."""

import io
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image, ImageCms

from fewbits.data.image_files import read_images

ROOT = Path(__file__).parent.parent
GOLDEN = ROOT / "tests/golden"
FEWBITS = sys.executable, "-m", "fewbits"
PLAYS = (ROOT / "data/text/shakespeare.txt").read_bytes()
PROSE = (ROOT / "data/text/modern-german.txt").read_bytes()
PHOTO = read_images(ROOT / "data/photos/test/tulips.png")[0, 200:, 200:]
DIGITS = read_images(ROOT / "data/digits/test-images-idx3-ubyte.gz")
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PROFILE = bytes(imagecodecs.cms_profile("adobergb"))


def noise(size, seed=0):
    return np.random.default_rng(seed).bytes(size)


def photo(height=64, width=80):
    spare = np.subtract((height, width, 3), PHOTO.shape).clip(0)
    return np.pad(PHOTO, [(0, n) for n in spare], "symmetric")[:height, :width]


def saved(image, format="PNG", **options):
    out = io.BytesIO()
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(out, format, **options)
    return out.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def chunk(name, content):
    """One of a PNG file's."""
    return len(content).to_bytes(4) + name + content + zlib.crc32(name + content).to_bytes(4)
