"""Decodes 2,000 seeded mutations of the golden files and models, and prints what came of them."""

import collections
import json
import resource

import numpy as np
import psutil

from fewbits import FewbitsError
from fewbits.api import codec_for
from fewbits.base.modelfile import ModelFile
from tests.golden.check import FOLDER, decode, digest, listed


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


def attempt(codec, data, expected, rng):
    match rng.integers(8):
        case 0:
            codec = codec_for(ModelFile.parse(mutate_bytes(codec.file.data, rng)))
        case 1 | 2:
            # Such a model has another id. Lend it the right one, so that it is really run.
            model = mutate_model(codec.file, rng)
            codec = codec_for(
                ModelFile(model.kind, model.config, model.tensors, codec.file.id, b"")
            )
        case _:
            data = mutate_bytes(data, rng)
    return "right" if digest(decode(codec, data)[0]) == expected else "wrong"


def main():
    cases, outcomes = [], collections.Counter()
    for name, expected in listed().items():
        if expected and "long" not in name and "huge" not in name:
            codec = codec_for(ModelFile.read(FOLDER / f"{name.partition('-')[0]}.safetensors"))
            cases.append((codec, (FOLDER / name).read_bytes(), expected))
            decode(*cases[-1][:2])
    limit = psutil.Process().memory_info().vms + (1 << 30)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    for seed in range(2000):
        try:
            outcomes[attempt(*cases[seed % len(cases)], np.random.default_rng(seed))] += 1
        except FewbitsError:
            outcomes["refused"] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main()
