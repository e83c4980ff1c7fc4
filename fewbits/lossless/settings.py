"""The lossless section of params.yaml."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fewbits.lossless.limits import HIDDEN_STEP, MAX_ERROR, MAX_HIDDEN, MAX_LAYERS
from fewbits.settings import Branch, Count, Section, Train, Whole, distinct


class LosslessModel(Section):
    layers: Annotated[Count, Field(le=MAX_LAYERS)]
    hidden: Annotated[Count, Field(le=MAX_HIDDEN, multiple_of=HIDDEN_STEP)]


class LosslessTrain(Train):
    samples: Annotated[Count, Field(ge=1000)]


class LosslessTest(Section):
    one_stream: bool
    max_pixels: Count


class Lossless(Branch):
    max_errors: Annotated[
        list[Annotated[Whole, Field(ge=0, le=MAX_ERROR)]],
        Field(min_length=1),
        AfterValidator(distinct),
    ]
    model: LosslessModel
    train: LosslessTrain
    test: LosslessTest
