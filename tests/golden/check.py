"""Decodes the golden files whose names hold none of the words given as arguments.

NAME-….fewb was made with NAME.safetensors, or with a built-in model. expected.json has the
SHA-256 of its text; of its latents, alpha and tags; or of its exact samples and metadata. It has
null if the file must be refused. The PNG of that name has its lossy pixels, unless they are
exact too, and so part of the hash."""

import hashlib
import io
import json
import sys
from pathlib import Path

import numpy as np

import fewbits
from fewbits.formats.header import Header
from fewbits.lossless.codec import body
from fewbits.pictures import reading

FOLDER = Path(__file__).parent
BUILTIN = {"builtin": "builtin:text", "shipped": "builtin:lossless", "photos": "builtin:photos"}


def digest(data):
    return hashlib.sha256(data).hexdigest()


def exact_part(codec, data):
    """All that a file decodes to, but for pixels, which may be off by one."""
    if codec.model.kind == "text":
        return codec.decompress(data)
    if codec.model.kind == "lossless":
        codec.check(header := Header.read(source := io.BytesIO(data)))
        if header.method.name == "original":
            return codec.decompress(data)
        return b"".join(
            stack.colours().astype("<i4").tobytes() + repr(stack.chunks).encode()
            for stack in body.unpack(codec.model, header, source.read()).stacks
        )
    described, _, values = codec.unpack(data)
    alpha = described.picture(values).alpha.tobytes() if described.alpha else b""
    tags = b"".join(content for name, content in described.tags.items() if name != b"gAMA")
    return (
        (repr(tuple(described.depth)).encode() if described.depth else b"")
        + values.astype("<i4").tobytes()
        + alpha
        + tags
        + described.notes
        + b"sRGB" * described.srgb
    )


def has_exact_pixels(codec):
    return codec.model.config.get("transform") == "gated"


def whole(codec, data):
    drawn = pixels(codec, data).astype("<i4").tobytes() if has_exact_pixels(codec) else b""
    return exact_part(codec, data) + drawn


def pixels(codec, data):
    return np.concatenate(codec.decompress_array(data))


def codec_named(name):
    return fewbits.load(BUILTIN.get(name) or FOLDER / f"{name}.safetensors")


def check(name, expected):
    codec = codec_named(name.partition("-")[0])
    try:
        exact = whole(codec, data := (FOLDER / name).read_bytes())
    except fewbits.FormatError:
        assert expected is None, f"{name} was refused"
        return
    assert digest(exact) == expected, f"{name} decodes to other data than expected.json says"
    if (png := (FOLDER / name).with_suffix(".png")).exists():
        assert (
            np.abs(pixels(codec, data).astype(int) - reading.read(png.read_bytes()).pixels).max()
            <= 1
        ), name


def listed():
    return json.loads((FOLDER / "expected.json").read_text())


if __name__ == "__main__":
    for name, expected in listed().items():
        if not any(word in name for word in sys.argv[1:]):
            check(name, expected)
            print(name)
