"""The report: one HTML page that needs no other file."""

import base64
import codecs
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import jinja2

from fewbits.evaluation.results import Corpus
from fewbits.report import figures, tables
from fewbits.report.findings import Findings
from fewbits.report.rows import measure_of
from fewbits.report.verdicts import verdicts
from fewbits.settings import flatten
from fewbits.system.console import printable
from fewbits.version import __version__

_LIBRARIES = "torch", "numpy", "numba", "pillow", "dvc"


def characters(corpus: Corpus) -> Iterator[tuple[str, float]]:
    """Each character of a passage, with the bits of all its bytes."""
    decoder, cost = codecs.getincrementaldecoder("utf-8")("replace"), 0.0
    for byte, bits in corpus.passage:
        cost += bits
        if text := decoder.decode(bytes([byte])):
            yield text if text.isspace() else printable(text), cost
            cost = 0.0


def _settings(findings: Findings) -> dict[str, object]:
    """A user's paths and prime are private too."""
    shown = {branch.name for branch in findings.branches if findings.may_show(branch)}
    return {
        key: value
        for key, value in flatten(findings.params.model_dump()).items()
        if key.partition(".")[0] in shown or not key.endswith((".data", ".prime"))
    }


def render(findings: Findings) -> str:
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
        findings=findings,
        verdicts=verdicts(findings),
        figures=figures,
        characters=characters,
        measure_of=measure_of,
        settings=_settings(findings),
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )
