import json
import re
from dataclasses import asdict
from functools import partial

import numpy as np
import pytest
import torch
from pytorch_msssim import ms_ssim

from fewbits import FewbitsError, params
from fewbits.evaluation import curves, image_baselines, quality
from fewbits.evaluation.results import ImageBaselines, ImageResult, ImageTest, Model, Quality, Trial
from fewbits.evaluation.text_baselines import Lossless, baselines, round_trip
from fewbits.report import tables
from fewbits.report.findings import Cell, Findings, ImageFindings
from fewbits.report.verdicts import verdicts
from tests.samples import DIGITS, PLAYS, ROOT, noise, opened, photo, saved

CURVE = [(0.2, 28.0), (0.5, 32.0), (1.0, 35.0), (2.0, 39.0)]


def test_bd_rate():
    halved = [(rate / 2, psnr) for rate, psnr in CURVE]
    assert curves.bd_rate([*halved, (9.0, 30.0)], CURVE) == pytest.approx(-50)
    assert curves.bd_rate(CURVE, halved, (30, 36)) == pytest.approx(100)
    assert curves.bd_rate([(rate, psnr + 10.5) for rate, psnr in CURVE], CURVE) is None
    assert curves.bd_rate(CURVE[:1], CURVE) is None


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        ([(rate / 2, psnr) for rate, psnr in CURVE], "50.0% fewer bits than jpeg"),
        ([(rate * 2, psnr) for rate, psnr in CURVE], "100.0% more bits .* classical codec wins"),
        ([(0.6, 10.0)], "jpeg reaches 32.0 dB with 0.500. The classical codec wins"),
        ([(0.1, 10.0)], "nothing to compare"),
    ],
)
def test_the_verdict_says_who_wins(ours, verdict):
    def cell(beta, point):
        result = ImageResult(Quality(*point, 0, 0, point[1], None, 9), None, 0, 0, None)
        return Cell(
            "", beta, 1, ImageTest(Model("", 9, True, []), {"test": result, "validation": result})
        )

    cells = [cell(1 / point[0], point) for point in ours]
    jpeg = {
        "test": [Trial("jpeg", "", 1, Quality(*point, 0, 0, point[1], None, 9)) for point in CURVE]
    }
    branch = ImageFindings(
        "photos", params.load(ROOT / "params.yaml").photos, cells, ImageBaselines(None, {}, jpeg)
    )
    (line,) = verdicts(Findings(None, None, [branch]))
    assert re.search(verdict, line)


def test_a_curve_is_outdone_only_on_both_counts():
    assert curves.excess([(0.6, 10.0)], CURVE) == pytest.approx(200)
    assert curves.excess(CURVE, CURVE) is curves.excess([(0.1, 10.0), (9.0, 50.0)], CURVE) is None


def test_payback():
    assert curves.payback(1000, 1.5, 2.0) == 16000 and curves.payback(1000, 2.0, 2.0) is None


def test_every_text_baseline_round_trips_and_a_mismatch_fails():
    for name, codec in baselines(PLAYS[:5000]).items():
        assert len(round_trip(name, codec, PLAYS[5000:9000]).coded) < 2600
        round_trip(name, codec, noise(700) + b"\2\0")
    with pytest.raises(FewbitsError, match="did not decode"):
        round_trip("broken", Lossless(bytes, bytes.upper), b"abc")


def test_a_perfect_copy_is_strict_json_and_rates_count_pixels():
    raw = quality.Lossy(
        np.ndarray.tobytes, lambda data, shape: np.frombuffer(data, np.uint8).reshape(shape)
    )
    for side, similarity in ((27, None), (200, pytest.approx(1))):
        found = quality.measure(raw, [photo(side, side)[None]])
        json.dumps(asdict(found), allow_nan=False)
        assert (found.bpp, found.psnr, found.ms_ssim) == (24, 100, similarity)


@pytest.mark.parametrize("level", [3, 20, 60])
def test_ms_ssim_agrees_with_another_implementation(level):
    original = photo(192, 256)[None]  # Its sides stay even, where the two would pad differently.
    decoded = np.asarray(opened(saved(original[0], "JPEG", quality=level)))[None]
    pair = (torch.tensor(x).permute(0, 3, 1, 2).double() for x in (original, decoded))
    assert quality.judge(original, quality.Trip(b"", decoded)).ms_ssim == pytest.approx(
        ms_ssim(*pair).item(), abs=1e-4
    )


def test_ms_ssim_of_two_flat_greys_is_their_luminance_term():
    dark, light = (np.full((1, 200, 200, 1), level, np.uint8) for level in (51, 102))
    expected = ((2 * 0.2 * 0.4 + 1e-4) / (0.2**2 + 0.4**2 + 1e-4)) ** 0.1333
    assert quality.judge(dark, quality.Trip(b"", light)).ms_ssim == pytest.approx(
        expected, abs=1e-3
    )


def test_a_mosaic_gives_its_images_back():
    mosaic = image_baselines.to_mosaic(DIGITS[:7])
    assert (image_baselines.from_mosaic(mosaic, DIGITS[:7].shape) == DIGITS[:7]).all()


def test_names_stay_text():
    assert tables.to_csv([{"a": "=1+1", "b": -1.5, "c": "x\ny"}]) == b"a,b,c\n'=1+1,-1.5,x\\ny\n"
    assert tables.code_span("@a|<b>`\n") == "`` @a\\|<b>`\\n ``"


def test_each_image_baseline_has_its_best_setting():
    files = [photo(160, 160)[None]]
    rows = list(image_baselines.trials(files))

    def against(method, format, /, **options):
        def compress(q, pixels):
            return saved(pixels[0], format, quality=q, **options)

        theirs = []
        for q in image_baselines.FORMATS[method].qualities:
            codec = quality.Lossy(
                partial(compress, q), lambda data, _: np.asarray(opened(data))[None]
            )
            theirs.append(quality.measure(codec, files))
        return curves.bd_rate(curves.by_method(rows)[method], curves.points(theirs), (30, 36))

    tuned = {"subsampling": "4:4:4", "advanced": {"tune": "psnr"}}
    assert max(against("avif", "AVIF"), against("avif", "AVIF", **tuned)) < 0.5
    assert against("webp", "WEBP", method=6) == against("plain-jpeg", "JPEG") == 0
    assert against("jpeg", "JPEG", optimize=True) <= 0
    png, jpeg_xl = (trial.result for trial in rows if not trial.result.mse)
    assert jpeg_xl.bytes < png.bytes
