"""The review's verdicts, on made-up records."""

import dataclasses

import pytest

from fewbits.evaluation.noise import Noise
from fewbits.evaluation.results import Fingerprint
from fewbits.experiments.comparison import compare
from fewbits.experiments.record import Cell, Record
from fewbits.experiments.review import render
from fewbits.experiments.seeds import summarise
from fewbits.experiments.staleness import State

PARAMS = {"run.seed": 0, "run.split_seed": 0, "text.model.hidden": 9, "review.size_percent": 1.0}
SETS = {"text": Fingerprint("a" * 64, 900), "digits": Fingerprint("b" * 64, 20)}


def record(text=1.0, rate=1.0, psnr=0, params=(), **fields):
    cells = [
        Cell(
            set="digits",
            beta=beta,
            z_channels=1,
            bpp=rate / beta,
            psnr=psnr + 40 - 5 * beta,
            ms_ssim=1 - beta / 99,
            loss=1,
            best=True,
        )
        for beta in (1, 2, 3)
    ]
    summary = {"text.bits_per_byte": 2 * text, "text.fast_bits_per_byte": 3.0, "digits.bpp": rate}
    found = Record(PARAMS | dict(params), summary, cells, SETS, Noise(), "")
    return dataclasses.replace(found, **fields)


NOISE = summarise(range(5), [record(1 + n / 400, 1 + n / 400) for n in range(5)])  # within 4%


def review(base, now, accept=False):
    return render("main", base, now, State.CURRENT, accept)


@pytest.mark.parametrize("metric", ["text", "rate"])
@pytest.mark.parametrize(
    ("factor", "noise", "verdict"),
    [
        (1.005, Noise(), "| worse |"),
        (1.02, Noise(), "**worse: fails**"),
        (1.02, NOISE, "within noise"),
        (0.98, NOISE, "within noise"),
        (1.06, NOISE, "**worse: fails**"),
        (0.9, NOISE, "| better |"),
    ],
)
def test_a_change_fails_only_beyond_both_the_noise_and_the_percentage(
    metric, factor, noise, verdict
):
    markdown, passed = review(record(noise=noise), record(**{metric: factor}))
    assert verdict in markdown and passed == ("fails" not in verdict)


def test_a_change_cannot_widen_its_own_gate():
    assert not review(record(), record(1.02, params={"review.size_percent": 9}, noise=NOISE))[1]
    assert review(record(params={"review.size_percent": 9}), record(1.02))[1]


def test_noise_counts_for_the_branches_that_it_was_measured_on():
    assert review(record(params={"run.seed": 7, "run.threads": 1}, noise=NOISE), record(1.02))[1]
    base = record(params={"text.model.hidden": 99}, noise=NOISE)
    assert not review(base, record(text=1.02))[1] and review(base, record(rate=1.02))[1]
    other = SETS | {"text": Fingerprint("c" * 64, 900)}
    assert not review(record(noise=NOISE, test_sets=other), record(1.02, test_sets=other))[1]


@pytest.mark.parametrize(
    ("now", "cause"),
    [
        (record(0.5, test_sets=SETS | {"text": Fingerprint("c" * 64, 9)}), "another test set"),
        (record(summary={"digits.bpp": 1.0}), "`text` are gone"),
        (record(summary={"text.bits_per_byte": 2, "digits.bpp": 1}), "fast_bits_per_byte` is gone"),
        (record(cells=record().cells[:1]), "lacks cells of the base"),
        (
            record(cells=[record(1, 1.001, -20).cells[2].model_copy(update={"beta": 4})]),
            "lacks cells",
        ),
    ],
)
def test_what_cannot_be_compared_comes_first_and_needs_accepting(now, cause):
    markdown, passed = review(record(), now)
    assert (
        not passed
        and cause in markdown.split("\n\n")[2]
        and "better" not in markdown.split("BD-")[0]
    )
    assert review(record(), now, accept=True)[1]


def test_accepting_excuses_no_regression():
    assert not review(record(), record(rate=1.05, summary={"digits.bpp": 1.05}), accept=True)[1]


def test_curves_with_no_overlap_are_judged_by_their_points():
    assert (
        not review(record(), record(rate=2, psnr=-20))[1] and review(record(), record(psnr=20))[1]
    )


def test_a_release_is_a_base_with_its_seed_as_the_splits(tmp_path):
    (tmp_path / "params.yaml").write_text("run: {seed: 4}\nreview: {size_percent: 1}")
    base = record(params=Record.at(tmp_path).params, test_sets={})
    assert review(base, record(params={"run.split_seed": 4}))[1]
    assert "another test set" in review(base, record(params={"run.seed": 4}))[0]


def test_the_review_follows_the_loss():
    """At equal PSNR this change is far worse, and at equal MS-SSIM it is better."""
    now = record(rate=0.8, psnr=-6, params={"digits.train.loss": "ms-ssim"})
    base_points = dict(zip((3, 2, 1), record().curve("digits", "ms-ssim"), strict=True))
    cells = [c.model_copy(update={"score": base_points[c.beta][1], "loss": 9}) for c in now.cells]
    markdown, passed = review(record(), dataclasses.replace(now, cells=cells))
    assert passed and "at equal MS-SSIM` | -20.00%" in markdown
    assert not review(record(), record(rate=0.8, psnr=-6))[1]


def test_a_model_that_cannot_write_files_is_pointed_out(tmp_path):
    (tmp_path / "metrics").mkdir()
    (tmp_path / "metrics/text.csv").write_text("method,portable\nmixed,False\ngzip,\n")
    now = record(float_only=Record.at(tmp_path).float_only)
    assert "`text` is not portable" in review(record(), now)[0]


def test_fast_is_not_compared_with_what_it_meant_before_there_was_a_best():
    def with_best(fast):
        return record(
            summary=record().summary
            | {"text.fast_bits_per_byte": fast, "text.best_bits_per_byte": 1.9}
        )

    assert not [each for each in compare(record(), with_best(4)).metrics if each.guarded]
    assert [each.name for each in compare(with_best(3), with_best(4)).metrics if each.fails(1)] == [
        "text.fast_bits_per_byte"
    ]


@pytest.mark.parametrize("name", ["lossless.bpp", "lossless.bpp_within_2"])
def test_exact_images_are_guarded_at_each_bound(name):
    def exact(changes):
        summary = {"lossless.bpp": 8, "lossless.bpp_within_2": 3, "lossless.baseline_bpp": 9}
        return record(summary=record().summary | summary | changes)

    assert review(exact({}), exact({"lossless.baseline_bpp": 10}))[1]
    assert not review(exact({}), exact({name: 9}))[1]
