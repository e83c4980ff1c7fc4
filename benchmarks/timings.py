"""Times every feature through the CLI, the API and the pipeline, beside the peers.

Run it after `dvc repro`. It takes the last 1 MB of TEXT, and the images in the folder PHOTOS."""

import functools
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from benchmarks import processes
from benchmarks.collages import collage
from benchmarks.processes import FEWBITS, PATH, Cost, timed
from fewbits import params
from fewbits.data.image_files import is_image_file, read_images
from fewbits.data.sources import list_files
from fewbits.evaluation import image_baselines, quality
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.text_baselines import PLAIN, Lossless, round_trip
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.text.codec.api import TextCodec

Timings = Iterator[tuple[str, str, list[Cost]]]  # feature, input, and the cost of each direction
_TEXTS = {"10 kB": 10**4, "100 kB": 10**5, "1 MB": 10**6}
_IMAGES = {"64×64": (64, 64), "768×512": (768, 512), "4 MP": (2400, 1600), "24 MP": (6000, 4000)}
_MODES = {"mixed": {}, "fast": {"fast": True}, "best": {"best": True}} | {
    name: {"coder": name} for name in ("range", "huffman", "shannon")
}


def _in_process(*seconds: float) -> list[Cost]:
    return [Cost(each, 0) for each in seconds]


def _seconds(work: Callable[[Any], Any], argument: object) -> tuple[float, Any]:
    start, result = time.perf_counter(), work(argument)
    return time.perf_counter() - start, result


def _text(model: Path, corpus: bytes, folder: Path) -> Timings:
    codec = TextCodec(ModelFile.read(model), keep_model=False)
    for chosen in _MODES.values():
        codec.compress(b"Compiling is not timed.", **chosen)
    for label, size in _TEXTS.items():
        (path := folder / label).write_bytes(data := corpus[-size:])
        yield "CLI: zpaq -m5", label, list(processes.zpaq(path)[1:])
        yield "API: PPMd", label, _in_process(*round_trip("ppmd", PLAIN["ppmd"](), data)[1:])
        for name, chosen in _MODES.items():
            options = ("--coder", name) if "coder" in chosen else [f"--{flag}" for flag in chosen]
            yield f"CLI: {name}", label, list(processes.fewbits(path, model, *options)[1:])
            mode = Lossless(functools.partial(codec.compress, **chosen), codec.decompress)
            yield f"API: {name}", label, _in_process(*round_trip(name, mode, data)[1:])
        encoding, frames = _seconds(codec.compress_messages, data.splitlines())
        decoding, _ = _seconds(codec.decompress_messages, frames)
        yield "API: lines as messages", label, _in_process(encoding, decoding)


def _images(model: Path, photos: list[Path], folder: Path) -> Timings:
    codecs = {f"effort {effort}": as_lossy(ModelFile.read(model), effort) for effort in (1, 3)}
    codecs["tuned AVIF"] = image_baselines.lossy_codec(image_baselines.FORMATS["avif"], "tuned", 50)
    for label, size in _IMAGES.items():
        collage(photos, size).save(path := folder / f"{label}.png", compress_level=1)
        pixels = read_images(path)
        for name, lossy in codecs.items():
            if name != "effort 3" or label != "24 MP":
                repeats = 5 if size[0] < 1000 else 1
                quality.measure(lossy, [pixels[:, :512, :768]])
                found = quality.measure(lossy, [pixels] * repeats, timed=True)
                costs = _in_process(found.encode_ms / 1e3, found.decode_ms / 1e3)
                yield f"API: image, {name}", label, costs
        there = timed(*FEWBITS, "compress", path, "-m", model, cwd=folder)
        back = timed(*FEWBITS, "decompress", f"{path}.fewb", cwd=folder)
        yield "CLI: image", label, [there, back]


def _commands(text: Path, image: Path, photos: Path, folder: Path) -> Timings:
    train = "train", "-f", "-o", "model", "--set", "train.steps=320"
    commands: list[tuple[str, str, tuple[str | Path, ...]]] = [
        ("--help", "", ("--help",)),
        ("init", "", ("init", "project")),
        *(
            ("generate", f"{n} bytes", ("generate", "-m", text, f"--length={n}"))
            for n in (500, 50000)
        ),
        *(("train text, 320 steps", name, (*train, "text", name)) for name in ("100 kB", "1 MB")),
        ("train image, 320 steps", photos.name, (*train, "image", photos)),
        *(("bench", name, ("bench", name, "-m", text)) for name in ("10 kB", "100 kB")),
        ("bench", "768×512", ("bench", "768×512.png", "-m", image)),
    ]
    for name, label, arguments in commands:
        yield f"CLI: {name}", label, [timed(*FEWBITS, *arguments, cwd=folder)]


def _pipeline(folder: Path) -> Timings:
    """In a copy, as forcing a stage rewrites its outputs."""
    copy, dvc = folder / "copy", (sys.executable, "-m", "dvc", "repro")
    shutil.copytree(".", copy, ignore=shutil.ignore_patterns(".venv", ".*_cache"))
    timed(*dvc, cwd=copy)
    yield "dvc repro", "nothing to do", [timed(*dvc, cwd=copy)]
    for stage in ("split_photos", "export_text", "test_text", "baselines_photos", "report"):
        yield "dvc repro", stage, [timed(*dvc, "--force", "--single-item", stage, cwd=copy)]


@click.command(help=__doc__)
@click.argument("text", type=PATH)
@click.argument("photos", type=PATH)
def main(text: Path, photos: Path) -> None:
    grid = params.load().photos
    cell = f"b{grid.betas[len(grid.betas) // 2]}_z{grid.z_channels[0]}"
    models = [
        Path("out", name, "model.safetensors").resolve() for name in ("text", f"photos/{cell}")
    ]
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        for timings in (
            _text(models[0], text.read_bytes(), folder),
            _images(models[1], list(filter(is_image_file, list_files(photos))), folder),
            _commands(models[0], models[1], photos, folder),
            _pipeline(folder),
        ):
            for feature, label, costs in timings:
                seconds = " / ".join(f"{cost.seconds:.3g}" for cost in costs)
                peak = max(cost.megabytes for cost in costs) or None
                rows.append({"feature": feature, "input": label, "s": seconds, "peak MB": peak})
                click.echo(f"{feature}, {label}: {seconds} s", err=True)
    click.echo(tables.to_markdown(sorted(rows, key=lambda row: str(row["feature"]))))


if __name__ == "__main__":
    main()
