"""The sections of params.yaml for the digits and the photographs."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fewbits.image.limits import MAX_CHANNELS, MAX_EFFORT, MAX_RADIUS, MAX_WIDTH
from fewbits.settings import Branch, Count, Positive, Real, Section, Train, Whole, distinct

Width = Annotated[Whole, Field(ge=2, le=MAX_WIDTH)]


class ImageModel(Section):
    transform: str
    prior: str
    width: Width
    prior_width: Width
    prior_radius: Annotated[Count, Field(le=MAX_RADIUS)]


class ImageTrain(Train):
    loss: str
    crop: Annotated[Whole, Field(ge=16, le=512)]
    rate_spread: Annotated[Real, Field(ge=0, le=2)]
    augment: bool


class ImageTest(Section):
    effort: Annotated[Whole, Field(ge=0, le=MAX_EFFORT)]
    one_stream: bool
    max_pixels: Count


class Images(Branch):
    # 1 and 1.0 stay apart, as they do in the names that DVC gives to cells.
    betas: Annotated[
        list[Annotated[int, Field(gt=0, strict=True)] | Positive], AfterValidator(distinct)
    ]
    z_channels: Annotated[
        list[Annotated[Count, Field(le=MAX_CHANNELS, strict=True)]], AfterValidator(distinct)
    ]
    model: ImageModel
    train: ImageTrain
    test: ImageTest

    @property
    def grid(self) -> dict[str, tuple[float, int]]:
        """Each β and z_channels with the name that its files have."""
        return {f"b{beta}_z{z}": (beta, z) for beta in self.betas for z in self.z_channels}
