"""The report: one HTML page that needs no other file."""

import base64
import codecs
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from fewbits import tables
from fewbits.base.console import printable
from fewbits.evaluation import curves
from fewbits.report import figures
from fewbits.report.results import Results
from fewbits.report.verdicts import verdicts
from fewbits.version import __version__

_LIBRARIES = "torch", "numpy", "numba", "pillow", "dvc"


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
    shown = {branch.name for branch in results.branches if results.may_show(branch)}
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
