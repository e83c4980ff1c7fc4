"""The answer in plain words, for each data set."""

from fewbits.evaluation import curves
from fewbits.evaluation.results import BUILTIN, OURS
from fewbits.report.findings import Findings, ImageFindings, TextFindings
from fewbits.report.lossless import LosslessFindings
from fewbits.report.rows import measure_of
from fewbits.system.console import printable

_NOT_PORTABLE = " This model is not portable: its sizes are real, but it cannot write files."


def _amount(count: int, unit: str) -> str:
    for size, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{float(f'{count / size:.3g}'):g} {prefix}{unit}"
    return f"{count} {unit}"


def _what_training_bought(ours: float, untrained: float) -> str:
    bought = 100 * (1 - ours / untrained)
    return f"With no training, the built-in model takes {untrained:.3f}, so " + (
        f"training saved {bought:.1f}%." if bought >= 0.05 else "this training saved nothing."
    )


def _lossless(branch: LosslessFindings, split: str, error: int) -> str:
    sizes, rival = branch.sizes(split, error), branch.rival(split, error)
    ours, change = sizes[OURS].bpp, 100 * (sizes[OURS].bpp / rival.bpp - 1)
    outcome = (
        f"fewbits is {-change:.1f}% smaller."
        if change < 0
        else f"The classical codec wins: fewbits is {change:.1f}% larger."
    )
    return (
        f"Lossless, {printable(split)}{f', within {error}' * (error > 0)}: fewbits takes "
        f"{ours:.3f} bits a pixel, and the best classical codec, {rival.method}, takes "
        f"{rival.bpp:.3f}. {outcome} {_what_training_bought(ours, sizes[BUILTIN].bpp)}"
    )


def _text(text: TextFindings, corpus: str) -> str:
    ours, rival = text.ours(corpus), text.rival(corpus)
    change, after = 100 * (ours.bytes / rival.bytes - 1), text.payback(corpus)
    start = (
        f"Text, {printable(corpus)}: fewbits takes {ours.bits_per_byte:.3f} bits a byte, and "
        f"the best classical codec, {rival.method}, takes {rival.bits_per_byte:.3f}."
    )
    end = _what_training_bought(ours.bits_per_byte, text.sizes(corpus)[BUILTIN].bits_per_byte)
    if after is None:
        return f"{start} The classical codec wins: fewbits is {change:.1f}% larger. {end}"
    return (
        f"{start} fewbits is {-change:.1f}% smaller, and its model "
        f"({_amount(text.test.model.bytes, 'B')}) pays for itself after {_amount(after, 'B')}. "
        f"{end}"
    )


def _by_points(branch: ImageFindings, split: str) -> str:
    """For curves that share no range of quality, or that are a single point."""
    beta, ours = branch.middle.beta, branch.middle.on(split).real
    start = f"at β = {beta}, fewbits reaches {ours.score:.1f} dB with {ours.bpp:.3f} bits per pixel"
    rivals = [trial for trial in branch.baselines.splits[split] if trial.quality is not None]
    if cheaper := [trial for trial in rivals if trial.result.bpp <= ours.bpp]:
        best = max(cheaper, key=lambda trial: trial.result.score)
        rate, score = best.result.bpp, best.result.score
        winner = "The classical codec wins" if score >= ours.score else "No BD-rate applies"
        return f"{start}, and {best.method} reaches {score:.1f} dB with {rate:.3f}. {winner}."
    return f"{start}. No classical codec goes so low, so there is nothing to compare."


def _images(branch: ImageFindings, split: str) -> str:
    start, middle = f"{branch.name.capitalize()}, {printable(split)}:", branch.middle
    rates = {
        name: rate
        for name, rate in branch.bd_rates(split).items()
        if rate is not None and name not in ("course", curves.PLAIN_JPEG)
    }
    if not rates:
        return f"{start} {_by_points(branch, split)}"
    rival = max(rates, key=rates.__getitem__)
    change, size, bpp = rates[rival], middle.test.model.bytes, middle.on(split).real.bpp
    start += (
        f" at equal {measure_of(branch.loss)}, fewbits needs {abs(change):.1f}% "
        f"{'fewer' if change < 0 else 'more'} bits than {rival}, "
        "the best classical codec that reaches the same quality."
    )
    after = curves.payback(size, bpp, bpp / (1 + change / 100))
    if after is None:
        return f"{start} The classical codec wins."
    return (
        f"{start} At β = {middle.beta}, its model ({_amount(size, 'B')}) "
        f"pays for itself after about {_amount(after, 'pixels')}."
    )


def verdicts(findings: Findings) -> list[str]:
    text, images = findings.text, findings.images
    lines = (
        [_text(text, corpus) + _NOT_PORTABLE * (not text.portable) for corpus in text.shown]
        if text
        else []
    )
    lines += [
        _images(branch, split) + _NOT_PORTABLE * (not branch.portable)
        for branch in images
        for split in branch.splits
    ]
    if exact := findings.lossless:
        lines += [
            _lossless(exact, split, error) for split in exact.splits for error in exact.errors
        ]
    return lines
