"""The text section of params.yaml."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from fewbits.settings import Branch, Count, Fraction, Real, Section, Train, Whole
from fewbits.text.limits import GATES, MAX_HIDDEN, MAX_LAYERS, MAX_WEIGHTS

Width = Annotated[Whole, Field(ge=2, le=MAX_HIDDEN)]


class TextModel(Section):
    cell: Literal["lstm", "gru"]
    layers: Annotated[Count, Field(le=MAX_LAYERS)]
    hidden: Width
    embedding: Width

    @pydantic.model_validator(mode="after")
    def _fits_in_a_file(self) -> Self:
        gates = self.hidden * GATES[self.cell]
        inputs = self.embedding + (2 * self.layers - 1) * self.hidden + 2 * self.layers
        weights = gates * inputs + 256 * (self.embedding + self.hidden + 1)
        if weights > MAX_WEIGHTS:
            raise ValueError(
                f"it has {weights:,} weights, and the limit is {MAX_WEIGHTS:,}; "
                "lower hidden or layers"
            )
        return self


class TextTrain(Train):
    length: Count
    weight_decay: Annotated[Real, Field(ge=0)]
    dropout: Fraction
    weight_dropout: Fraction


class Sample(Section):
    prime: str
    temperature: Annotated[Real, Field(ge=0)]
    length: Annotated[Whole, Field(ge=0)]


class TextTest(Section):
    max_bytes: Count


class Text(Branch):
    model: TextModel
    train: TextTrain
    sample: Sample
    test: TextTest
