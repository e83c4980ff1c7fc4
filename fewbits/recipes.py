"""`fewbits train`: the pipeline's split, train and export steps, with no project."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from fewbits import builtin, params, project_files
from fewbits.data.parts import TRAIN
from fewbits.errors import FewbitsError
from fewbits.formats import methods
from fewbits.modelfile import ModelFile
from fewbits.system.startup import torch_for_training

_SMALL_SIDE = 64  # Images up to this size take the digits' settings, and others the photos'.
_ADAPTING_STEPS, _BYTES_PER_STEP = (64, 1600), 500  # about four passes over the text
_SECTIONS = "run", "text", "digits", "photos", "lossless"
_MOST_SAMPLES, _SAMPLES_PER_STEP, _LEAST_STEPS = 10_000_000, 2000, 64  # of exact images


def train_model(
    kind: str, data: Sequence[Path], settings: Sequence[str], start: str | None = None
) -> ModelFile:
    """`start` is "builtin", "scratch" or a model's name."""
    with tempfile.TemporaryDirectory() as folder:
        return _RECIPES[kind](data, settings, start, Path(folder))


def _params(section: str, settings: Sequence[str]) -> params.Params:
    """The defaults, with nothing kept back for a test. A key may leave out its section."""
    overrides = []
    for setting in ("split.test=0", "split.test_files=null", "split.ood_files=null", *settings):
        key, _, value = setting.partition("=")
        if key in ("beta", "z_channels") and not value.startswith("["):
            setting = f"{'betas' if key == 'beta' else key}=[{value}]"
        overrides.append(setting if key.partition(".")[0] in _SECTIONS else f"{section}.{setting}")
    return params.load(project_files.ROOT / "params.yaml", overrides)


def _refuse_other_sections(section: str, settings: Sequence[str]) -> None:
    for setting in settings:
        if setting.partition(".")[0] in set(_SECTIONS) - {"run", section}:
            raise FewbitsError(
                f"{setting!r} has no effect, as this data takes the {section} settings; "
                "leave the section out of the key"
            )


def _start(section: str, start: str | None, settings: Sequence[str]) -> ModelFile | None:
    keys = [setting.removeprefix(f"{section}.").partition("=")[0] for setting in settings]
    reshaped = [key for key in keys if key.partition(".")[0] in ("model", "z_channels")]
    if "train.from" in keys or section == "digits":
        start = start or getattr(_params(section, settings), section).train.start
    if start == "scratch" or (reshaped and not start):
        return None
    if reshaped:
        raise FewbitsError(f"{reshaped[0]} cannot change the model to start from; leave one out")
    kind = section if section in methods.KINDS else methods.IMAGE.name
    if start in (None, "builtin"):
        return builtin.of_kind(kind)
    return _of_kind(kind, builtin.named(str(start)))


def _of_kind(kind: str, model: ModelFile) -> ModelFile:
    if model.kind != kind:
        raise FewbitsError(f"--from names a model for {model.kind}; give one for {kind}")
    return model


def _adapting(size: int) -> list[str]:
    """A trained network needs few, small steps, and soon learns a short text by heart."""
    steps = min(max(size // _BYTES_PER_STEP, _ADAPTING_STEPS[0]), _ADAPTING_STEPS[1])
    return [f"train.steps={steps}", "train.learning_rate=0.004", "train.weight_decay=0"]


def _text(
    data: Sequence[Path], settings: Sequence[str], start: str | None, folder: Path
) -> ModelFile:
    from fewbits.text.splitting import split

    _refuse_other_sections("text", settings)
    chosen, model = _params("text", settings), _start("text", start, settings)
    parts = split(data, chosen.text, chosen.run.split_seed, folder)
    defaults = _adapting(parts.data.sizes[TRAIN]) if model else []
    chosen = _params("text", [*defaults, *settings, "train.from=scratch"])
    with torch_for_training(chosen.run.threads):  # only once the settings and data have passed
        from fewbits.text.training import train

        network, _ = train(parts, chosen.text, chosen.run, start=model)
    from fewbits.text.export import export

    return export(network, parts, chosen.text.keep_bytes)


def _image(
    data: Sequence[Path], settings: Sequence[str], start: str | None, folder: Path
) -> ModelFile:
    from fewbits.image.export import export
    from fewbits.image.splitting import split

    # The split comes before the images' size is known, so it takes its keys from either section.
    chosen = _params("photos", [setting.removeprefix("digits.") for setting in settings])
    parts = split(data, chosen.photos, chosen.run.split_seed, folder)
    small = all(max(image.shape[:2]) <= _SMALL_SIDE for image in parts.images(TRAIN))
    name = "digits" if small else "photos"
    _refuse_other_sections(name, settings)
    model = _start(name, start, settings)
    kept = [f"beta={model.config.get('beta')}"] if model else []
    section = _params(name, [*kept, *settings, "train.from=scratch"]).images[name]
    if not section.betas or not section.z_channels:
        raise FewbitsError("beta and z_channels each need a value")
    beta, z_channels = section.betas[len(section.betas) // 2], section.z_channels[0]
    print(f"Using the {name} settings, with β = {beta}.", file=sys.stderr)
    with torch_for_training(chosen.run.threads):
        from fewbits.image.training import train

        network, _ = train(parts, section, chosen.run, beta, z_channels, start=model)
    return export(network)


def _lossless(
    data: Sequence[Path], settings: Sequence[str], start: str | None, folder: Path
) -> ModelFile:
    from fewbits.lossless.splitting import split

    _refuse_other_sections("lossless", settings)
    chosen, model = _params("lossless", settings), _start("lossless", start, settings)
    parts = split(data, chosen.lossless, chosen.run.split_seed, folder)
    samples = min(sum(image.size for image in parts.images(TRAIN)), _MOST_SAMPLES)
    steps = max(samples // _SAMPLES_PER_STEP, _LEAST_STEPS) * (1 if model else 2)
    defaults = [
        f"train.samples={_MOST_SAMPLES}",
        f"train.steps={steps}",
        "train.learning_rate=0.002",
    ]
    chosen = _params("lossless", [*defaults, *settings, "train.from=scratch"])
    with torch_for_training(chosen.run.threads):
        from fewbits.lossless.training import train

        return train(parts, chosen.lossless, chosen.run, start=model)[0]


_RECIPES: dict[str, Callable[[Sequence[Path], Sequence[str], str | None, Path], ModelFile]] = {
    "text": _text,
    "image": _image,
    "lossless": _lossless,
}
