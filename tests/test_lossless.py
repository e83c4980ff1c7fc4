"""Exact images as arrays: shapes, depths, the error bound, and what the engine gains."""

import imagecodecs
import numpy as np
import pytest

import fewbits
from fewbits import FewbitsError, FormatError, builtin
from fewbits.evaluation import exact
from fewbits.evaluation.exact_baselines import BASELINES
from fewbits.lossless.codec import tiles
from fewbits.lossless.codec.api import LosslessCodec
from fewbits.recipes import train_model
from tests.samples import DIGITS, photo

SIDES = 1, 2, 3, 15, 16, 17, 26, 27, 33, 50


def made_up(rng, shape, low, high):
    """Smooth, noisy, or flat with edges; and often pressed against both ends of the range."""
    match rng.integers(4):
        case 0:
            values = rng.normal(size=shape).cumsum(1).cumsum(2) / 20 + 0.5
        case 1:
            values = rng.uniform(-0.2, 1.2, shape)
        case 2:
            values = rng.choice([0, 0.0001, 0.01, 0.99, 1], shape, p=[0.8, 0.05, 0.05, 0.05, 0.05])
        case 3:
            values = np.indices(shape)[1:3].sum(0) // 7 % 2 + rng.normal(0, 0.004, shape)
    return np.rint(low + values.clip(0, 1) * (high - low))


@pytest.mark.parametrize("bits", range(1, 17))
def test_each_shape_and_depth_comes_back_within_its_bound(exact_codec, bits):
    rng = np.random.default_rng(bits)
    for trial in range(16):
        shape = rng.integers(1, 3), *rng.choice(SIDES[: 1 + trial], 2), rng.integers(1, 5)
        kind = np.dtype(rng.choice(["u1"] * (bits <= 8) + ["u2", "i2"]))
        limits = np.iinfo(kind)
        low = rng.choice([limits.min, limits.max - 2**bits + 1])
        images = made_up(rng, shape, low, low + 2**bits - 1).astype(kind)
        for error in (0, rng.choice([1, 2, 7, 2**bits // 3 + 1, 32767])):
            decoded = exact_codec.decompress_array(
                exact_codec.compress_array(images, max_error=error)
            )
            assert (decoded.shape, decoded.dtype) == (images.shape, kind)
            off = np.abs(decoded.astype(int) - images)
            assert off.max() <= error and not off[..., -1].any() * (shape[3] % 2 == 0)


@pytest.mark.parametrize(
    "shape", [(5, 3), (9, 7, 1), (9, 7, 3), (1, 9, 7), (3, 9, 7), (2, 1, 5000)]
)
def test_an_array_keeps_its_axes_whatever_its_layout(exact_codec, shape):
    array = np.arange(np.prod(shape), dtype=">u2").reshape(shape[::-1]).T
    decoded = exact_codec.decompress_array(exact_codec.compress_array(array))
    assert decoded.shape == shape and (decoded == array).all()


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.zeros((4, 4)), {}, "float64"),
        (np.zeros(4, np.uint8), {}, "shape"),
        (np.zeros((0, 4), np.uint8), {}, "shape"),
        (np.zeros((2, 2, 9, 9), np.uint8), {}, "shape"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), {}, "limit"),
        (photo(), {"max_error": -1}, "maximum error"),
        (photo(), {"max_error": 1.5}, "maximum error"),
    ],
)
def test_a_bad_array_is_refused(exact_codec, array, options, message):
    with pytest.raises(FewbitsError, match=message):
        exact_codec.compress_array(array, **options)


def test_tiles_give_the_same_bytes_on_any_number_of_threads(exact_codec, monkeypatch):
    monkeypatch.setattr(tiles, "_MAX_BUSY", 900)
    outputs = set()
    for threads in "13":
        monkeypatch.setenv("FEWBITS_THREADS", threads)
        outputs.add(coded := exact_codec.compress_array(photo(90, 70)))
        assert (exact_codec.decompress_array(coded) == photo(90, 70)).all()
    assert len(outputs) == 1


def test_it_beats_jpeg_xl_on_a_photograph_and_on_a_drawing(exact_codec):
    text = np.concatenate(DIGITS[np.random.default_rng(0).integers(9, size=(8, 12))], 1)
    page = np.concatenate(text, 1) * np.uint8([1, 0, 1])
    for image in (photo(200, 200), page):
        theirs = imagecodecs.jpegxl_encode(image, lossless=True, effort=7)
        assert len(exact_codec.compress_array(image)) < 0.9 * len(theirs)


def test_what_adds_nothing_costs_next_to_nothing(exact_codec):
    def size(image, **options):
        return len(exact_codec.compress_array(image, **options))

    grey = photo(100, 100)[..., 1]
    assert size(np.dstack([grey] * 3)) == size(grey)
    assert size(np.dstack([grey, grey * 0 + 255])) < size(grey) + 9
    assert size(grey * np.uint16(257)) < size(grey) + 100
    assert size(grey * np.uint16(257), max_error=3) < size(grey) + 100
    assert size(np.full((2000, 2000, 3), 7, np.uint8)) < 40
    assert size(np.random.default_rng(0).integers(256, size=(99, 99), dtype=np.uint8)) < 99**2 + 50


def test_a_cut_file_is_refused_before_its_claim_is_decoded(exact_codec):
    coded = exact_codec.compress_array(photo())
    for end in range(0, len(coded), 97):
        with pytest.raises(FormatError):
            fewbits.decompress(coded[:end])


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_damage_to_stored_samples_is_noticed(exact_codec, kind):
    samples = np.random.default_rng(0).integers(np.iinfo(kind).max, size=(6, 10), dtype=kind)
    data = exact_codec.compress_array(samples)
    for at in range(len(data) - samples.nbytes, len(data)):
        with pytest.raises(FormatError):
            exact_codec.decompress_array(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


def test_training_adapts_the_model(exact_codec, tmp_path):
    np.save(tmp_path / "digits.npy", DIGITS[:600])
    model = train_model("lossless", [tmp_path / "digits.npy"], ["run.threads=1", "train.steps=200"])
    coded = (trained := LosslessCodec(model)).compress_array(unseen := DIGITS[-20:])
    assert len(coded) < 0.97 * len(exact_codec.compress_array(unseen))
    assert (trained.decompress_array(coded) == unseen).all()


def test_the_built_in_model_is_within_its_limit():
    assert len(builtin.load("lossless").data) <= 1_000_000


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_holds_its_bound_on_whatever_it_claims_to_fit(name):
    rng, codec, tried = np.random.default_rng(0), BASELINES[name], 0
    for kind in ("u1", "u2", "i2"):
        for channels in range(1, 5):
            limits = np.iinfo(kind)
            images = made_up(rng, (3, 9, 11, channels), limits.min, limits.max).astype(kind)
            for error in [0, 2] * codec.fits(images):
                tried += exact.round_trip(name, codec, images, error).bytes > 0
    assert tried >= 8


def test_a_codec_that_breaks_its_bound_fails_the_measurement():
    off_by_two = exact.Exact(lambda images, error: b"", lambda data, like, error: like * 0 + 2)
    with pytest.raises(FewbitsError, match="within 1"):
        exact.round_trip("wrong", off_by_two, np.zeros((1, 2, 2, 1), np.uint8), 1)
