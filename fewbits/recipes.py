"""`fewbits train`: the pipeline's split, train and export steps, with no project."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from fewbits import params, project_files
from fewbits.data.parts import TRAIN
from fewbits.errors import FewbitsError
from fewbits.modelfile import ModelFile
from fewbits.system.startup import torch_for_training

_SMALL_SIDE = 64  # Images up to this size take the digits' settings, and others the photos'.
_SECTIONS = "run", "text", "digits", "photos"


def train_model(kind: str, data: Sequence[Path], settings: Sequence[str]) -> ModelFile:
    with tempfile.TemporaryDirectory() as folder:
        return _RECIPES[kind](data, settings, Path(folder))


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


def _text(data: Sequence[Path], settings: Sequence[str], folder: Path) -> ModelFile:
    from fewbits.text.splitting import split

    _refuse_other_sections("text", settings)
    chosen = _params("text", settings)
    parts = split(data, chosen.text, chosen.run.split_seed, folder)
    with torch_for_training(chosen.run.threads):  # only once the settings and data have passed
        from fewbits.text.training import train

        network, _ = train(parts, chosen.text, chosen.run)
    from fewbits.text.export import export

    return export(network, parts)


def _image(data: Sequence[Path], settings: Sequence[str], folder: Path) -> ModelFile:
    from fewbits.image.export import export
    from fewbits.image.splitting import split

    # The split comes before the images' size is known, so it takes its keys from either section.
    chosen = _params("photos", [setting.removeprefix("digits.") for setting in settings])
    parts = split(data, chosen.photos, chosen.run.split_seed, folder)
    small = all(max(image.shape[:2]) <= _SMALL_SIDE for image in parts.images(TRAIN))
    name = "digits" if small else "photos"
    _refuse_other_sections(name, settings)
    section = _params(name, settings).images[name]
    if not section.betas or not section.z_channels:
        raise FewbitsError("beta and z_channels each need a value")
    beta, z_channels = section.betas[len(section.betas) // 2], section.z_channels[0]
    print(f"Using the {name} settings, β = {beta} and {z_channels} z_channels.", file=sys.stderr)
    with torch_for_training(chosen.run.threads):
        from fewbits.image.training import train

        network, _ = train(parts, section, chosen.run, beta, z_channels)
    return export(network)


_RECIPES: dict[str, Callable[[Sequence[Path], Sequence[str], Path], ModelFile]] = {
    "text": _text,
    "image": _image,
}
