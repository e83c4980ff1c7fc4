"""What a method must be able to do, and what it is given."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, cast

from fewbits.formats.header import Header
from fewbits.formats.methods import Method
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import Progress
from fewbits.system.transfer import Sink, Source


@dataclass(frozen=True)
class Options:
    """What a user can ask of `compress`."""

    flags: Mapping[str, bool] = field(default_factory=dict)
    coder: str | None = None
    embed_model: bool = False
    measure: bool = False  # whether the summary's note is worth extra time
    # Settings, which only some methods take.
    effort: int | None = None
    size: int | None = None
    psnr: float | None = None
    max_error: int | None = None
    keep_metadata: bool | None = None


class Job(NamedTuple):
    model: ModelFile
    header: Header
    source: Source
    progress: Progress  # in bytes of the plain data


class Summary(NamedTuple):
    amount: int  # of what was coded
    unit: str
    note: str = ""


class Coding(Protocol):
    def encode(self, job: Job, sink: Sink, options: Options) -> Summary:
        """Writes the header, and then the body."""

    def decode(self, job: Job, sink: Sink | None, name: str) -> Summary:
        """Reads the body, and writes only what has passed its check: in the format that the
        output's name asks for, where there is a choice."""


def coding_of(method: Method) -> Coding:
    return cast(Coding, pkgutil.resolve_name(method.coding))
