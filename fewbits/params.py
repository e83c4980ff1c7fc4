"""The whole of params.yaml. A stage reads only its own sections, so no other's code concerns it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from fewbits import settings
from fewbits.image.settings import Images
from fewbits.lossless.settings import Lossless
from fewbits.settings import Branch, Real, Run, Section
from fewbits.text.settings import Text


class Report(Section):
    show_own_data: bool


class Review(Section):
    size_percent: Annotated[Real, Field(ge=0)]


class Params(Section):
    run: Run
    text: Text
    digits: Images
    photos: Images
    lossless: Lossless
    report: Report
    review: Review

    @property
    def images(self) -> dict[str, Images]:
        return {"digits": self.digits, "photos": self.photos}

    @property
    def branches(self) -> dict[str, Branch]:
        return {"text": self.text, **self.images, "lossless": self.lossless}


def load(path: Path = settings.FILE, overrides: Iterable[str] = ()) -> Params:
    return settings.validate(Params, settings.read(path, overrides))
