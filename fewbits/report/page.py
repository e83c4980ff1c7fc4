"""The report: one HTML page that needs no other file."""

import base64
import codecs
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from fewbits import __version__, tables
from fewbits.console import printable
from fewbits.evaluation import curves
from fewbits.report import figures
from fewbits.report.results import ImageResults, Results, TextResults

_LIBRARIES = "torch", "numpy", "numba", "pillow", "dvc"


def _amount(count: int, unit: str) -> str:
    for size, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size:
            return f"{count / size:.3g} {prefix}{unit}"
    return f"{count} {unit}"


def _text_verdict(text: TextResults, corpus: str) -> str:
    ours, rival = text.row(corpus, "mixed"), text.rival(corpus)
    change, after = 100 * (ours["bytes"] / rival["bytes"] - 1), text.payback(corpus)
    start = (
        f"Text, {printable(corpus)}: fewbits takes {ours['bits_per_byte']:.3f} bits a byte, and the "
        f"best classical codec, {rival['method']}, takes {rival['bits_per_byte']:.3f}."
    )
    if after is None:
        return f"{start} The classical codec wins: fewbits is {change:.1f}% larger."
    return (
        f"{start} fewbits is {-change:.1f}% smaller, and its model "
        f"({_amount(text.model_bytes, 'B')}) pays for itself after {_amount(after, 'B')} of such text."
    )


def _image_verdict(branch: ImageResults, split: str) -> str:
    start, middle = f"{branch.name.capitalize()}, {printable(split)}:", branch.middle(split)
    rates = {
        n: rate for n, rate in branch.bd_rates(split).items() if rate is not None and n != "course"
    }
    if not rates or not middle:
        return f"{start} the curves share too little range of quality with any classical codec to compare."
    rival = max(rates, key=rates.__getitem__)
    start += (
        f" at equal PSNR, fewbits needs {abs(rates[rival]):.1f}% {'fewer' if rates[rival] < 0 else 'more'} "
        f"bits than {rival}, the best classical codec that reaches the same quality."
    )
    after = curves.payback(
        middle["model_bytes"], middle["bpp"], middle["bpp"] / (1 + rates[rival] / 100)
    )
    if after is None:
        return f"{start} The classical codec wins."
    return (
        f"{start} At β = {middle['beta']}, its model "
        f"({_amount(middle['model_bytes'], 'B')}) pays for itself after about {_amount(after, 'pixels')}."
    )


def verdicts(results: Results) -> list[str]:
    lines = []
    if text := results.text:
        corpora = [name for name in text.corpora if name != "validation" or name == text.headline]
        lines += [_text_verdict(text, corpus) for corpus in corpora]
    return lines + [
        _image_verdict(branch, split) for branch in results.images for split in branch.splits
    ]


def characters(corpus: dict[str, Any]) -> Iterator[tuple[str, float]]:
    """Each character of a passage, with the bits of all its bytes."""
    decoder, cost = codecs.getincrementaldecoder("utf-8")("replace"), 0.0
    for byte, bits in zip(corpus["passage"], corpus["passage_bits"], strict=True):
        cost += bits
        if text := decoder.decode(bytes([byte])):
            yield text if text.isspace() else printable(text), cost
            cost = 0.0


def _settings(results: Results) -> dict[str, Any]:
    """A user's paths and prime are private too."""
    branches = [*results.images, *([results.text] if results.text else [])]
    shown = {branch.name for branch in branches if results.may_show(branch)}
    return {
        key: value
        for key, value in tables.flatten(results.params.model_dump()).items()
        if key.partition(".")[0] in shown or not key.endswith((".data", ".prime"))
    }


def render(results: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda data: base64.b64encode(data).decode(),
        "show": tables.show,
    }
    versions = {"fewbits": __version__, "python": platform.python_version()}
    return environment.get_template("index.html").render(
        results=results,
        verdicts=verdicts(results),
        figures=figures,
        select=curves.select,
        characters=characters,
        settings=_settings(results),
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )
