"""The answer in plain words, for each data set."""

from fewbits.base.console import printable
from fewbits.evaluation import curves
from fewbits.evaluation.curves import Row
from fewbits.report.results import ImageResults, Results, TextResults


def _amount(count: int, unit: str) -> str:
    for size, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{float(f'{count / size:.3g}'):g} {prefix}{unit}"
    return f"{count} {unit}"


def _text(text: TextResults, corpus: str) -> str:
    ours, rival = text.row(corpus, "mixed"), text.rival(corpus)
    change, after = 100 * (ours["bytes"] / rival["bytes"] - 1), text.payback(corpus)
    start = (
        f"Text, {printable(corpus)}: fewbits takes {ours['bits_per_byte']:.3f} bits a byte, and "
        f"the best classical codec, {rival['method']}, takes {rival['bits_per_byte']:.3f}."
    )
    if after is None:
        return f"{start} The classical codec wins: fewbits is {change:.1f}% larger."
    return (
        f"{start} fewbits is {-change:.1f}% smaller, and its model "
        f"({_amount(text.model_bytes, 'B')}) pays for itself after {_amount(after, 'B')}."
    )


def _by_points(branch: ImageResults, split: str, ours: Row) -> str:
    """For curves that share no range of quality, or that are a single point."""
    rate, psnr = ours["bpp"], ours["psnr"]
    start = f"at β = {ours['beta']}, fewbits reaches {psnr:.1f} dB with {rate:.3f} bits per pixel"
    rivals = curves.select(branch.baselines, split=split, lossy=True)
    if cheaper := [row for row in rivals if row["bpp"] <= rate]:
        best = max(cheaper, key=lambda row: row["psnr"])
        winner = "The classical codec wins" if best["psnr"] >= psnr else "No BD-rate applies"
        return (
            f"{start}, and {best['method']} reaches {best['psnr']:.1f} dB with {best['bpp']:.3f}. "
            f"{winner}."
        )
    return f"{start}. No classical codec goes so low, so there is nothing to compare."


def _images(branch: ImageResults, split: str) -> str:
    start, middle = f"{branch.name.capitalize()}, {printable(split)}:", branch.middle(split)
    rates = {
        name: rate
        for name, rate in branch.bd_rates(split).items()
        if rate is not None and name not in ("course", curves.PLAIN_JPEG)
    }
    if not rates:
        return f"{start} {_by_points(branch, split, middle)}"
    rival = max(rates, key=rates.__getitem__)
    change, size = rates[rival], middle["model_bytes"]
    start += (
        f" at equal PSNR, fewbits needs {abs(change):.1f}% {'fewer' if change < 0 else 'more'} "
        f"bits than {rival}, the best classical codec that reaches the same quality."
    )
    after = curves.payback(size, middle["bpp"], middle["bpp"] / (1 + change / 100))
    if after is None:
        return f"{start} The classical codec wins."
    return (
        f"{start} At β = {middle['beta']}, its model ({_amount(size, 'B')}) "
        f"pays for itself after about {_amount(after, 'pixels')}."
    )


def verdicts(results: Results) -> list[str]:
    lines = [_text(results.text, corpus) for corpus in results.text.shown] if results.text else []
    return lines + [_images(branch, split) for branch in results.images for split in branch.splits]
