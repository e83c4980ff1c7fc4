"""Ways to get text out of a source's file."""

import gettext
import gzip
import html
import itertools
import random
import re
import struct
import textwrap
from pathlib import Path

_ASCII = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "--", "…": "...", "\xa0": " "})


def plain(path: Path) -> bytes:
    return (
        gzip.decompress(path.read_bytes()) if path.suffix in (".gz", ".dz") else path.read_bytes()
    )


def paragraphs(path: Path) -> bytes:
    """The prose of a web page, a paragraph a line."""
    found = re.findall(r"<p\b[^>]*>(.*?)</p>", path.read_text("utf-8", "replace"), re.DOTALL)
    lines = (" ".join(html.unescape(re.sub(r"<[^>]*>", "", each)).split()) for each in found)
    return "\n".join(line for line in lines if len(line) > 60).encode()


def typed(path: Path) -> bytes:
    """A novel as electronic books have it: wrapped, in ASCII, and with either end of line."""
    rng, text = random.Random(path.name), path.read_text("utf-8").translate(_ASCII)
    if rng.random() < 0.4:
        text = text.replace('"', "'")
    if rng.random() < 0.4:
        text = re.sub(r"(?<!Mr|rs|Dr|St)([.?!:]['\"]?) ", r"\1  ", text)
    width, indent = rng.randint(60, 78), " " * rng.choice([0, 0, 0, 2, 4])
    lines = (textwrap.fill(line, width, initial_indent=indent) for line in text.splitlines())
    return "\n".join(lines).replace("\n", rng.choice(["\n", "\r\n"])).encode()


def messages(path: Path) -> bytes:
    """The translations in a gettext catalogue."""
    with path.open("rb") as file:
        catalogue: dict[object, str] = vars(gettext.GNUTranslations(file))["_catalog"]
    return _sentences([text.encode() for key, text in catalogue.items() if key])


def resources(path: Path) -> bytes:
    """The strings in one of Chromium's packs, of version 5."""
    data = path.read_bytes()
    (count,) = struct.unpack_from("<H", data, 8)
    starts = [start for _, start in struct.iter_unpack("<HI", data[12 : 18 + 6 * count])]
    return _sentences([data[start:end] for start, end in itertools.pairwise(starts)])


def prompts(path: Path) -> bytes:
    """The sentences that a Festival voice was recorded from, without their marks of stress."""
    return b"\n".join(re.findall(rb'"(.*)"', path.read_bytes())).replace(b"+", b"")


def _sentences(strings: list[bytes]) -> bytes:
    wanted = (each for each in strings if len(each) > 40 and not re.search(rb"[\0{]", each))
    return b"\n".join(re.sub(rb"<[^>]*>", b"", each).strip() for each in dict.fromkeys(wanted))
