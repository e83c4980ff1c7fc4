"""The built-in model for photographs, its exact twin, and training that starts from it."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import fewbits
from fewbits import FewbitsError, builtin, params
from fewbits.formats.codec import codec_for
from fewbits.image import training
from fewbits.image.augmenting import augmented
from fewbits.image.codec import grid, twin
from fewbits.image.codec.description import LEVELS_PER_OCTAVE, MAX_LEVEL, gain_of
from fewbits.image.codec.tiles import TiledVAE
from fewbits.image.splitting import split
from fewbits.kernels.convolution import PEAK, Convolution, inside, new_map
from fewbits.pictures import distortion
from fewbits.recipes import train_model
from fewbits.system.parallel import quietly
from tests.samples import GOLDEN, ROOT, opened, photo, saved

QUICK = "run.threads=1", "photos.train.steps=2", "photos.train.batch=1", "photos.train.crop=32"


@pytest.fixture(scope="module")
def shipped():
    return fewbits.load("builtin:photos")


@pytest.fixture
def few_photos(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_VALIDATION_PIXELS", 1 << 13)
    monkeypatch.setattr(training, "_SAMPLE_PIXELS", 1 << 15)
    (folder := tmp_path / "photos").mkdir()
    for n, part in enumerate(np.split(photo(96, 480), 5, axis=1)):
        (folder / f"{n}.png").write_bytes(saved(part))
    return folder


@pytest.mark.parametrize(("size", "columns"), [(1, 8), (2, 3), (3, 19)])
@pytest.mark.parametrize("worst", [False, True])
def test_a_convolution_is_pytorchs_and_never_overflows(size, columns, worst):
    rng, x = np.random.default_rng(size), new_map(4, columns, 32)
    weight, bias = rng.normal(0, 0.05, (40, size, size, 32)), rng.normal(0, 99, 40)
    inside(x)[...] = PEAK if worst else rng.integers(-999, 999, inside(x).shape)
    weight = np.abs(weight) if worst else weight
    planes = torch.tensor(inside(x) if size == 1 else x).double().permute(2, 0, 1)
    expected = F.conv2d(planes, torch.tensor(weight).permute(0, 3, 1, 2), torch.tensor(bias))
    found = inside(Convolution.of(weight, bias)(x))[..., :40].transpose(2, 0, 1)
    assert np.abs(found - expected.clamp(-PEAK, PEAK).numpy()).max() <= (30 if worst else 4)


def test_no_gain_is_near_enough_to_a_tie_for_machines_to_differ():
    for level in range(-MAX_LEVEL, MAX_LEVEL + 1):
        exact = 2 ** (level / LEVELS_PER_OCTAVE)
        assert {float(np.float32(exact * (1 + slip))) for slip in (-1e-13, 1e-13)} == {
            gain_of(level)
        }


@pytest.mark.parametrize("name", ["builtin:photos", GOLDEN / "gated.safetensors"])
@pytest.mark.parametrize("level", [-MAX_LEVEL, 0, MAX_LEVEL])
def test_the_twin_follows_the_float_networks(name, level):
    model, pixels = fewbits.load(name).model, photo(100, 131)[None]
    exact, floating = twin.transform_of(model), model.part(TiledVAE)
    z, theirs = (each.analyse(pixels, level, 0, quietly, 255) for each in (exact, floating))
    assert (z != theirs).mean() < 0.02
    ours, theirs = (each.synthesise(z, level, pixels * 0, 255) for each in (exact, floating))
    assert distortion.psnr(ours, theirs) > 54


@pytest.mark.parametrize("name", ["builtin:photos", GOLDEN / "gated.safetensors"])
def test_each_effort_lowers_the_loss(name):
    codec, pixels, losses = fewbits.load(name), photo(128, 128)[None], []
    for effort in (0, 1, 2):
        coded = codec.compress_array(pixels, effort=effort)
        error = distortion.mean_squared_error(pixels, codec.decompress_array(coded))
        losses.append(error * pixels.size / codec.model.config["beta"] + 8 * len(coded))
    assert losses[0] > losses[1] > losses[2]


def test_tiles_and_threads_change_no_byte_or_pixel(shipped, monkeypatch):
    pixels = photo(200, 230)[None]
    monkeypatch.setenv("FEWBITS_THREADS", "1")
    whole = shipped.decompress_array(coded := shipped.compress_array(pixels, level=900))
    monkeypatch.setenv("FEWBITS_THREADS", "3")
    monkeypatch.setattr(grid, "SIDE", 11)
    monkeypatch.setattr(twin, "_HEIGHTS", (7, 7))
    assert shipped.compress_array(pixels, level=900) == coded
    assert (shipped.decompress_array(coded) == whole).all()


@pytest.mark.parametrize("options", [["--lossy"], ["--psnr", "33"], ["--size", "3k"]])
def test_a_lossy_option_takes_the_built_in_model(cli, tmp_path, monkeypatch, store, options):
    monkeypatch.setenv("FEWBITS_MODEL", "text")
    (tmp_path / "a.png").write_bytes(saved(pixels := photo(160, 200)))
    assert "(lossy)" in cli("compress", "a.png", *options).stderr
    cli("decompress", "a.png.fewb")
    decoded = np.asarray(opened((tmp_path / "a.png.decoded.png").read_bytes()))
    assert distortion.psnr(pixels, decoded) > 30 and not store.exists()
    cli("compress", "a.png", "-f", "--lossless", *options, fails=options[0])
    cli("compress", "a.png", "-f", "-m", "text", *options, fails="needs a model for lossy images")


def test_a_wrong_option_names_its_cure(cli, tmp_path, shipped):
    (tmp_path / "a.png").write_bytes(data := saved(photo()))
    cli("compress", "a.png", "--lossy", "--max-error", "2", fails="exclude each other")
    cli("compress", "a.png", "--effort", "0", fails="give --lossy")
    cli("compress", "a.png", "a.png", "--lossy", "-c", fails="cannot be joined")
    with pytest.raises(FewbitsError, match="number of bytes"):
        shipped.compress(data, size=float("nan"))
    with pytest.raises(FewbitsError, match="keep it whole"):
        shipped.compress_array(photo()[None], level=1.5)


def test_it_codes_both_ways_without_pytorch(tmp_path):
    (tmp_path / "a.png").write_bytes(saved(photo()))
    script = """
import sys, fewbits
coded = fewbits.load("builtin:photos").compress(open(sys.argv[1], "rb").read())
print(len(coded) < 9999, fewbits.decompress(coded)[1:4], "torch" in sys.modules)
"""
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.png"], cwd=ROOT)
    assert said.split() == [b"True", b"b'PNG'", b"False"]


@pytest.mark.parametrize(
    ("z_channels", "settings", "adapted"),
    [
        (128, [], True),
        (16, [], False),
        (128, ["photos.model.width=8"], False),
        (128, ["photos.train.from=scratch"], False),
    ],
)
def test_a_cell_adapts_it_if_it_has_its_shape(few_photos, capsys, z_channels, settings, adapted):
    chosen = params.load(ROOT / "params.yaml", [*QUICK, *settings, "photos.split.test_files=null"])
    parts = split([few_photos], chosen.photos, 0, few_photos.parent / "split")
    _, history = training.train(parts, chosen.photos, chosen.run, 0.01, z_channels)
    start = f"model {builtin.load('photos').id.hex()}" if adapted else "scratch"
    assert f"Starting from {start}" in capsys.readouterr().err
    assert (history[0].step == 0) == adapted


def test_adapting_to_another_beta_never_ends_worse_than_it_began(few_photos, shipped):
    beta, pixels = shipped.model.config["beta"], photo(96, 96)[None]
    settings = [*QUICK, "train.steps=32", "train.learning_rate=9", f"beta={4 * beta}"]
    codec = codec_for(train_model("image", [few_photos], settings), keep_model=False)
    ours = codec.decompress_array(codec.compress_array(pixels))
    theirs = shipped.decompress_array(shipped.compress_array(pixels, level=-LEVELS_PER_OCTAVE))
    assert distortion.psnr(ours, theirs) > 50


def test_train_image_starts_from_a_named_model(few_photos):
    small, grey = (str(GOLDEN / f"{name}.safetensors") for name in ("block", "tile"))
    model = train_model("image", [few_photos], QUICK, small)
    assert model.config == fewbits.load(small).model.config
    with pytest.raises(FewbitsError, match="to start from is grey"):
        train_model("image", [few_photos], QUICK, grey)
    with pytest.raises(FewbitsError, match="z_channels cannot change the model"):
        train_model("image", [few_photos], ["z_channels=8"], "builtin")


@pytest.mark.parametrize("shape", [(3, 16, 16), (1, 17, 30)])
def test_augmented_crops_are_other_pictures_of_the_same_shape(shape):
    torch.manual_seed(0)
    x = torch.rand(shape).expand(32, -1, -1, -1)
    out = augmented(x)
    assert out.shape == x.shape and 0 <= out.min() < out.max() <= 1
    assert len(out.flatten(1).unique(dim=0)) > 12
