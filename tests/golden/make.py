"""Adds golden files for a new method: `python -m tests.golden.make`. It never replaces one."""

import json
from functools import partial

import numpy as np
from PIL import Image

from fewbits.formats import methods
from fewbits.formats.codec import codec_for
from fewbits.formats.coding import Options
from fewbits.image.codec.latents import LATENTS
from fewbits.modelfile import ModelFile
from fewbits.pictures import writing
from fewbits.pictures.picture import Picture
from fewbits.recipes import train_model
from tests.golden.check import BUILTIN, codec_named, digest, has_exact_pixels, pixels, whole
from tests.samples import DIGITS, GOLDEN, PLAYS, PROSE, ROOT, SRGB_PROFILE, noise, photo, saved

DIGIT_DATA = "digits/train-images-idx3-ubyte.gz"
SMALL = "model.width=8 model.prior_width=8 "
MODELS = {
    "lstm": ("text", "text/shakespeare.txt", "model.hidden=24 model.embedding=8"),
    "gru": (
        "text",
        "text/shakespeare.txt",
        "model.hidden=9 model.embedding=5 model.layers=2 model.cell=gru",
    ),
    "ladder": (
        "text",
        "text/shakespeare.txt",
        "model.cell=ladder model.hidden=32 model.embedding=64 model.layers=2",
    ),
    "keeper": ("text", "text/shakespeare.txt", "model.hidden=8 model.embedding=4 keep_bytes=300"),
    "block": (
        "image",
        "photos/train",
        SMALL + "model.transform=block model.prior=context z_channels=40",
    ),
    "gated": ("image", "photos/train", "model.width=12 model.prior_width=10 z_channels=36"),
    "tile": ("image", DIGIT_DATA, SMALL + "model.prior=context z_channels=2"),
    "conv": ("image", DIGIT_DATA, SMALL + "model.transform=conv model.prior=factorised"),
    "course": ("image", DIGIT_DATA, SMALL + "model.transform=course model.prior=factorised"),
    "exact": ("lossless", "lossless", "model.layers=2 model.hidden=16 train.samples=300000"),
}


def add(name, make):
    if not (GOLDEN / name).exists():
        (GOLDEN / name).write_bytes(make())
        print(f"Wrote {name}")
    return (GOLDEN / name).read_bytes()


def train(kind, data, settings):
    return train_model(
        kind, [ROOT / "data" / data], ["train.steps=400", "run.threads=1", *settings.split()]
    ).data


def coded(codec, picture):
    return LATENTS.compress(codec.model, codec.header_for(Options()), picture, Options()).data


def originals(codecs):
    """Each file's name, and its content."""
    lstm, block = codecs["lstm"], codecs["block"]
    short = PLAYS[9000:9100] + "Grüße (a[1]) 12\n".encode() * 3
    for coder in ("range", "huffman", "shannon"):
        yield f"lstm-{coder}", lstm.compress(short, coder=coder)
        yield f"lstm-{coder}-long", lstm.compress(PLAYS[:8200] + PROSE[:99], coder=coder)
    yield "lstm-range-blocks-long", lstm.compress(PLAYS[:131075], coder="range")
    yield "builtin-range", codecs["builtin"].compress(short[:40], coder="range")
    yield "gru-embedded", codecs["gru"].compress(short[:60], embed_model=True)
    # No long stretch of this repeats, so all of it reaches the engine.
    lines = b"".join(b'{"n": %d, "at": "%s"}\n' % (7 * n, PLAYS[n % 9 :][:30]) for n in range(5000))
    records = b"".join(n.to_bytes(2) + b"\0ab\0c" for n in range(500))
    for name, flags in (("fast", {"fast": True}), ("mixed", {}), ("best", {"best": True})):
        shipped = partial(codecs["builtin"].compress, **flags)
        yield f"builtin-{name}", shipped(short)
        yield (
            f"builtin-{name}-phases-huge",
            shipped(PROSE[:3000] + records + lines + PROSE[3000:6000]),
        )
        yield f"ladder-{name}", codecs["ladder"].compress(short[80:], **flags)
    yield "keeper-mixed", codecs["keeper"].compress(short[:90])
    yield "ladder-fast-ranked-long", codecs["ladder"].compress(lines[:40000], fast=True)
    yield "gru-mixed-released-model", codecs["gru"].compress(short)
    yield "ladder-mixed-repeats", codecs["ladder"].compress(short[:50] * 200 + b"end")
    yield "ladder-mixed-noise", codecs["ladder"].compress(noise(600))
    yield "ladder-mixed-blocks-long", codecs["ladder"].compress(short[:99] * 60000 + short)
    yield "block-latents", block.compress_array(photo(21, 35)[None], level=-300)
    clear = Picture(
        photo(16, 24), photo(16, 24)[..., 0], b"a profile", {b"gAMA": (100000).to_bytes(4)}
    )
    yield "block-alpha", coded(block, clear)
    tags = {b"cICP": bytes([9, 16, 0, 1]), b"pHYs": (11811).to_bytes(4) * 2 + b"\1"}
    yield "block-tags", coded(block, Picture(photo(16, 24), tags=tags))
    stripes = np.frombuffer(noise(24), np.uint8).reshape(1, 8, 3)
    yield "block-pixels", block.compress(saved(np.tile(stripes, (40, 5, 1))))
    noted = Picture(photo(8, 8), profile=SRGB_PROFILE, notes=[(b"eXIf", b"II*\0")])
    yield "block-notes", coded(block, noted)
    panels = np.kron(photo(6, 16), np.ones((176, 256, 1), np.uint8)).reshape(2, 528, 4096, 3)
    yield "block-strips-huge", block.compress_array(panels, level=-2048)
    yield "block-strips-long", block.compress_array(photo(512, 512)[None], level=-2048)
    harsh = np.kron(np.eye(2, dtype=np.uint8), np.full((8, 8), 255, np.uint8))[None, ..., None]
    yield "block-escapes", block.compress_array(harsh, level=2048)
    yield "block-deep", block.compress_array(photo(9, 12)[None].astype(np.int16) * 9 - 1000)
    yield "tile-batches-long", codecs["tile"].compress_array(DIGITS[:21])
    for name in ("tile", "conv", "course"):
        yield f"{name}-latents", codecs[name].compress_array(DIGITS[:3])
    yield from photographs(codecs["gated"], codecs["photos"])
    yield from exact_images(codecs)


def photographs(small, shipped):
    harsh = np.kron(np.eye(2, dtype=np.uint8), np.full((8, 8), 255, np.uint8))[None, ..., None]
    yield "gated-latents", small.compress_array(photo(21, 35)[None], level=-300)
    yield "gated-grey", small.compress_array(harsh, level=2048)
    yield "gated-deep", small.compress_array(photo(9, 12)[None].astype(np.uint16) * 251)
    yield "gated-stack-long", small.compress_array(photo(80, 170).reshape(2, 40, 170, 3), level=77)
    yield "photos-small", shipped.compress_array(photo(16, 20)[None])
    yield "photos-strips-long", shipped.compress_array(photo(330, 810)[None], level=-1500)


def exact_images(codecs):
    small, shipped = codecs["exact"], codecs["shipped"]
    deep = (photo(70, 45).astype(np.int16) * 37 - 3000) + DIGITS[0, 14, 14:17, 0]
    drawing = np.tile(np.concatenate(DIGITS[:3]) // 64 * np.uint8([80, 20, 60]), (2, 6, 1))
    yield "exact-lossless", small.compress_array(photo(5, 6)[..., 1])
    yield "exact-colour-within", small.compress_array(photo(3, 9), max_error=2)
    yield "exact-stored", small.compress_array(np.frombuffer(noise(120), "<u2").reshape(6, 10))
    yield "exact-original", small.compress(saved(photo(8, 8), "JPEG"), lossless=True)
    yield "exact-alpha-long", small.compress_array(np.dstack([photo(28, 28), DIGITS[0]]))
    yield "exact-signed-long", small.compress_array(deep, max_error=40)
    yield "exact-stack-long", small.compress_array(DIGITS[:4])
    indexed = saved(Image.fromarray(photo(40, 33)).quantize(9), transparency=2, dpi=(300, 300))
    yield "exact-palette-long", small.compress(indexed, lossless=True)
    yield "exact-drawing-long", small.compress_array(drawing)
    yield "shipped-photo-huge", shipped.compress_array(photo(220, 200))
    yield "shipped-within-long", shipped.compress_array(deep[..., 0] // 9, max_error=1)
    yield "shipped-drawing-long", shipped.compress_array(np.vstack([drawing, photo(9, 168)]))


def damaged(name, data):
    flipped = bytearray(data)
    flipped[len(data) * 2 // 3] ^= 16
    yield f"{name}-flipped", bytes(flipped)
    yield f"{name}-cut", data[:-1]


def main():
    codecs = {
        name: codec_for(
            ModelFile.parse(add(f"{name}.safetensors", lambda r=recipe: train(*r))), False
        )
        for name, recipe in MODELS.items()
    }
    codecs |= {name: codec_named(name) for name in BUILTIN}
    listing = GOLDEN / "expected.json"
    expected = json.loads(listing.read_text()) if listing.exists() else {}
    expected = {name: each for name, each in expected.items() if (GOLDEN / name).exists()}
    refused = {}
    for name, content in originals(codecs):
        data = add(f"{name}.fewb", lambda content=content: content)
        codec = codecs[name.partition("-")[0]]
        expected.setdefault(f"{name}.fewb", digest(whole(codec, data)))
        rough = codec.model.kind == "image" and not has_exact_pixels(codec)
        if rough and "strips" not in name and "deep" not in name:
            add(f"{name}.png", partial(writing.write, Picture(pixels(codec, data))))
        if name.partition("-")[2] in methods.BY_NAME and name.startswith(
            ("lstm", "ladder", "block", "gated", "exact")
        ):
            refused |= damaged(name, data)
    good = (GOLDEN / "lstm-mixed.fewb").read_bytes()
    refused |= {"lstm-future": good[:4] + b"\xff" + good[5:], "lstm-trailing": good + b"\0"}
    for name, data in refused.items():
        add(f"{name}.fewb", lambda data=data: data)
        expected.setdefault(f"{name}.fewb", None)
    lines = [*PLAYS[9000:9200].splitlines(), b"~^~"]
    frames = [frame.hex() for frame in codecs["lstm"].compress_messages(lines)]
    add(
        "lstm-messages.json",
        lambda: json.dumps(
            dict(zip(frames, map(bytes.decode, lines), strict=True)), indent=1
        ).encode(),
    )
    listing.write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
