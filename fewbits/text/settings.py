"""The text section of params.yaml."""

from typing import Annotated

from pydantic import Field

from fewbits.settings import Branch, Count, Fraction, Real, Section, Train, Whole
from fewbits.text.limits import MAX_HIDDEN, MAX_KEPT, MAX_LAYERS

Width = Annotated[Whole, Field(ge=2, le=MAX_HIDDEN)]


class TextModel(Section):
    cell: str
    layers: Annotated[Count, Field(le=MAX_LAYERS)]
    hidden: Width
    embedding: Width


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
    keep_bytes: Annotated[Whole, Field(ge=0, le=MAX_KEPT)] = 0
    sample: Sample
    test: TextTest
