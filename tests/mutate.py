"""Decodes seeded mutations of files, frames and models, and prints what came of them.

Run it as `NUMBA_BOUNDSCHECK=1 python -m tests.mutate COUNT`."""

import collections
import functools
import io
import json
import resource
import sys
from unittest import mock

import numpy as np
import psutil

from fewbits import FewbitsError
from fewbits.coding.range import begin
from fewbits.formats.codec import codec_for
from fewbits.formats.coding import Job, Options
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.modelfile import ModelFile
from fewbits.retired import mixed
from fewbits.system.parallel import quietly
from tests.golden.check import (
    BUILTIN,
    FOLDER,
    codec_named,
    digest,
    exact_part,
    has_exact_pixels,
    listed,
    pixels,
)
from tests.samples import PLAYS


def mutate_bytes(data, rng):
    data = bytearray(data)
    at = rng.integers(min(len(data), rng.choice([24, 3000, len(data)])))  # Headers get their share.
    match rng.integers(5):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + rng.integers(1, 9)]
        case 2:
            data[at:at] = rng.bytes(rng.integers(1, 9))
        case 3:
            data[at : at + 3] = b"\xff\xff\x7f"
        case 4:
            data[at] ^= 1 << rng.integers(8)
    return bytes(data)


def mutate_model(model, rng):
    """With a valid checksum, so that the change reaches the loader and the compiled loops."""
    config, tensors = dict(model.config), dict(model.tensors)
    name = rng.choice(sorted(tensors))
    match rng.integers(6):
        case 0:
            config[rng.choice(sorted(config)).item()] = [0, 1, 3, 10**9, -1, "x", None, [], 0.5][
                rng.integers(9)
            ]
        case 1:
            del tensors[name]
        case 2:
            tensors[name] = tensors[name][:-1]
        case 3:
            tensors[name] = tensors[name] * rng.choice([0, -1, 3]).astype(tensors[name].dtype)
        case _:
            junk = np.frombuffer(rng.bytes(tensors[name].nbytes), tensors[name].dtype)
            tensors[name] = junk.reshape(tensors[name].shape)
    return ModelFile.build(model.kind, config, tensors)


def attempt(decode, codec, data, expected, rng):
    match rng.integers(8):
        case 0:
            codec = codec_for(ModelFile.parse(mutate_bytes(codec.model.data, rng)))
        case 1 | 2:
            # Such a model has another id. Lend it the right one, so that it is really run.
            model = mutate_model(codec.model, rng)
            codec = codec_for(
                ModelFile(model.kind, model.config, model.tensors, codec.model.id, b"")
            )
        case _:
            data = mutate_bytes(data, rng)
    return "right" if digest(decode(codec, data)) == expected else "wrong"


def load(name):
    return codec_for(codec_named(name).model, keep_model=False)


def in_four_lanes(code, *arguments):
    """Method 3 has lanes only from 2 MiB on, which would take seconds for each mutation."""
    with mock.patch.object(mixed, "lane_count", lambda size: 4):
        return code(*arguments)


def as_released(codec, text):
    job = Job(codec.model, Header(BY_NAME["old-mixed"], codec.model.id), io.BytesIO(text), quietly)
    mixed.MIXED.encode(job, out := io.BytesIO(), Options())
    return out.getvalue()


def checked_part(codec, data):
    """No check covers the pixels of a mutated model, but its kernels must stay in bounds."""
    if has_exact_pixels(codec):
        pixels(codec, data)
    return exact_part(codec, data)


def cases():
    for name, expected in listed().items():
        if expected and "huge" not in name and not name.startswith(tuple(BUILTIN)):  # too slow
            codec, data = load(name.partition("-")[0]), (FOLDER / name).read_bytes()
            yield checked_part, codec, data, digest(exact_part(codec, data))
    codec, text = load("lstm"), PLAYS[:403]
    lanes, (frame,) = in_four_lanes(as_released, codec, text), codec.compress_messages([text])
    yield functools.partial(in_four_lanes, exact_part), codec, lanes, digest(text)
    yield lambda codec, data: codec.decompress_messages([data])[0], codec, frame, digest(text)


def bounds_are_checked():
    try:
        begin(np.zeros(9, np.uint8), np.zeros((2, 5), np.int64)[:1])  # A register is missing.
    except IndexError:
        return True
    return False


def main(count):
    assert bounds_are_checked()
    found, outcomes = list(cases()), collections.Counter()
    for decode, codec, data, expected in found:
        assert digest(decode(codec, data)) == expected
    limit = psutil.Process().memory_info().vms + (1 << 30)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    for seed in range(count):
        try:
            outcomes[attempt(*found[seed % len(found)], np.random.default_rng(seed))] += 1
        except FewbitsError:
            outcomes["refused"] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(int(sys.argv[1]))
