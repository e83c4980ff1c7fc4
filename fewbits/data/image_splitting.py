"""Splits a set of images into parts that fit in memory."""

import dataclasses
import hashlib
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from fewbits.data.dealing import Unit, deal, describe, originals
from fewbits.data.image_files import is_image_file, read_each
from fewbits.data.parts import TRAIN, VALIDATION, Parts, pack_image, random_window
from fewbits.data.sources import Source, find_sources
from fewbits.errors import FewbitsError
from fewbits.pictures.picture import MAX_SIDE
from fewbits.settings import Split
from fewbits.system.parallel import ordered_map

_TRAIN_PIXELS = 120_000_000  # Past this, each training image gives one random window.
_MIN_WINDOW = 104
_VALIDATION_SIDE = 512
Reader = Callable[[Path], np.ndarray | Sequence[np.ndarray]]  # gives a file's images


class _Entry(NamedTuple):
    unit: Unit
    path: Path
    number: int  # within its file
    pixels: int


def _digest(image: np.ndarray) -> bytes:
    digest = hashlib.sha256(repr(image.shape).encode())
    digest.update(np.ascontiguousarray(image).data)
    return digest.digest()


def _survey(sources: Sequence[Source], read: Reader) -> list[_Entry]:
    """Each distinct image."""
    parts = {source.path: source.part for source in sources}
    entries = [
        _Entry(Unit(_digest(image), 1, parts[path]), path, number, image[..., 0].size)
        for path, stack in read_each(list(parts), "Reading", read)
        for number, image in enumerate(stack)
    ]
    return [entries[index] for index in originals([entry.unit for entry in entries])]


def _read_again(entries: Sequence[_Entry], read: Reader) -> Iterator[np.ndarray]:
    wanted: dict[Path, list[_Entry]] = {}
    for entry in entries:
        wanted.setdefault(entry.path, []).append(entry)
    stacks = ordered_map(read, wanted, most=4)
    for path, stack in zip(
        tqdm(wanted, "Splitting", leave=False, disable=None), stacks, strict=True
    ):
        for entry in wanted[path]:
            if entry.number >= len(stack) or _digest(stack[entry.number]) != entry.unit.digest:
                raise FewbitsError(f"{path} changed while it was read; run this again")
            yield stack[entry.number]


def split_with(
    read: Reader, roots: Sequence[Path], split: Split, max_pixels: int, seed: int, folder: Path
) -> Parts:
    """Held-out parts take images until they have max_pixels. Test images are never cut."""
    found = find_sources(roots, split)
    sources = [source for source in found if is_image_file(source.path)]
    if not sources:
        raise FewbitsError(
            f"{', '.join(map(str, roots))} has no images; give PNG, JPEG, HEIC, WebP, TIFF or BMP "
            "files, or IDX, .npy or .npz arrays"
        )
    if others := Counter(s.path.suffix.lower() for s in found if not is_image_file(s.path)):
        print(f"Not read as images: {dict(others)}", file=sys.stderr)
    entries = _survey(sources, read)
    units = [entry.unit for entry in entries]
    dealt = [str(part) for part in deal(units, split, seed)]  # No copies are left.
    data, rng = describe(sources, units, dealt), np.random.default_rng(seed)

    sides = dict.fromkeys(data.sizes, MAX_SIDE) | {VALIDATION: _VALIDATION_SIDE}
    if (
        sum(e.pixels for e, name in zip(entries, dealt, strict=True) if name == TRAIN)
        > _TRAIN_PIXELS
    ):
        sides[TRAIN] = max(_MIN_WINDOW, math.isqrt(_TRAIN_PIXELS // data.sizes[TRAIN]))
    room, kept = dict.fromkeys(data.sizes, max_pixels) | {TRAIN: _TRAIN_PIXELS}, []
    for index in rng.permutation(len(units)).tolist():
        if room[dealt[index]] > 0:
            room[dealt[index]] -= min(entries[index].pixels, sides[dealt[index]] ** 2)
            kept.append(index)
    kept.sort()
    if len(kept) < len(units):
        counts = Counter(dealt[index] for index in kept)
        data = dataclasses.replace(data, sizes={name: counts[name] for name in data.sizes})
        print(
            f"Using {len(kept):,} of the {len(units):,} images, to bound memory.", file=sys.stderr
        )
    folder.mkdir(parents=True, exist_ok=True)
    parts = Parts(folder, data)
    with ExitStack() as stack:
        outputs = {name: stack.enter_context(parts.path(name).open("wb")) for name in data.sizes}
        for index, image in zip(kept, _read_again([entries[i] for i in kept], read), strict=True):
            window = random_window(image, sides[dealt[index]], rng)
            outputs[dealt[index]].write(pack_image(window))
    return parts.save()
