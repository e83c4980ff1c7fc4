"""Screenshots and scans, rendered from manuals, code and novels."""

import io
import random
import subprocess
import tempfile
import textwrap
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

_OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"


def web_page(page: Path, rng: random.Random) -> Image.Image:
    scale = rng.choice([1, 1, 1, 1.25, 2, 2])
    looks = [
        f"--force-device-scale-factor={scale}",
        f"--window-size={int(1300 / scale)},{int(1100 / scale)}",
    ]
    looks += ["--blink-settings=forceDarkModeEnabled=true"] * (rng.random() < 0.3)
    looks += [rng.choice(["--enable-lcd-text", "--disable-lcd-text"])]
    looks += ["--disable-font-subpixel-positioning"] * (rng.random() < 0.5)
    with tempfile.TemporaryDirectory() as folder:
        command = ["chromium", "--headless", "--disable-gpu", *_OFFLINE, *looks]
        command += ["--no-sandbox"] * (Path(folder).stat().st_uid == 0)
        command += [f"--user-data-dir={folder}", f"--screenshot={folder}/shot.png", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return Image.open(io.BytesIO(Path(folder, "shot.png").read_bytes())).convert("RGB")


def terminal(code: str, font: Path, rng: random.Random) -> Image.Image:
    """Each word has its colour. Some have coloured fringes, or lie on a gradient."""
    size, dark, across = (
        rng.choice([12, 13, 15, 18, 24, 28]),
        rng.random() < 0.7,
        rng.choice([1, 1, 3]),
    )
    inks = [
        tuple(rng.randint(*((110, 255) if dark else (0, 140))) for _ in "rgb") for _ in range(6)
    ]
    paper = np.array([rng.randint(*((0, 50) if dark else (225, 255))) for _ in "rgb"])
    paper = paper + np.linspace(0, rng.choice([0, 0, 0, -20, 25]), 800)[:, None, None]
    face, canvas = (
        ImageFont.truetype(font, size * across),
        Image.new("RGBA", (1100 * across, 800 * across)),
    )
    draw, pitch = ImageDraw.Draw(canvas), round(face.getlength("m") / across) * across
    for row, line in enumerate(code.expandtabs(4).splitlines()[: 800 // size]):
        column = 1
        for word in line[:150].split(" "):
            for letter in word:
                place = column * pitch, round(row * size * 1.3) * across
                draw.text(place, letter, inks[min(zlib.crc32(word.encode()) % 12, 5)], face)
                column += 1
            column += 1
    ink = np.asarray(canvas.reduce(across), float)[..., :3]
    cover = (
        np.asarray(canvas.getchannel("A").reduce((1, across)), float).reshape(800, 1100, across)
        / 255
    )
    return Image.fromarray((paper + (ink - paper) * cover).round().clip(0, 255).astype(np.uint8))


def scan(prose: str, font: Path, rng: random.Random) -> Image.Image:
    """Askew and noisy, and most often in black and white."""
    size, page = rng.randint(18, 48), Image.new("L", (1200, 900), 235)
    lines = textwrap.wrap(prose, 2100 // size)[:50]
    ImageDraw.Draw(page).multiline_text(
        (40, 30), "\n".join(lines), 30, ImageFont.truetype(font, size), spacing=size // 3
    )
    page = page.rotate(rng.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=235)
    blurred = np.asarray(page.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.2))))
    bilevel, noise = rng.random() < 0.75, np.random.default_rng(rng.getrandbits(32))
    noisy = noise.normal(blurred, rng.uniform(2, 20) if bilevel else rng.uniform(0.5, 4))
    return Image.fromarray(
        noisy > rng.uniform(120, 170) if bilevel else noisy.round().clip(0, 255).astype(np.uint8)
    )
