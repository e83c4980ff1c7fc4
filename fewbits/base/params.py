"""The schema of params.yaml."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator, Field

from fewbits.base.errors import FewbitsError

_MAX_WEIGHTS = 67_000_000  # As float32, they must fit the 256 MiB of a model file.


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("it lists a value twice")
    return values


# Numbers may arrive as text: PyYAML reads DVC's 1e-06 as a string.
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Real = Annotated[float, BeforeValidator(_not_a_switch), Field(allow_inf_nan=False)]
Count = Annotated[Whole, Field(ge=1)]
Width = Annotated[Whole, Field(ge=2, le=2048)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(ge=0, lt=1)]


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Run(Section):
    seed: Annotated[Whole, Field(ge=0, lt=2**32)]
    threads: Annotated[Count, Field(le=1024)]
    device: Literal["auto", "cpu", "cuda"]
    precision: Literal["auto", "float32", "bfloat16"]


class Split(Section):
    validation: Annotated[Fraction, Field(gt=0)]
    test: Fraction
    validation_files: str | None
    test_files: str | None
    ood_files: str | None

    @pydantic.model_validator(mode="after")
    def _leaves_training_data(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test should add up to less than 1")
        return self


class Branch(Section):
    enabled: bool
    data: Annotated[str, Field(min_length=1)]
    split: Split

    @property
    def path(self) -> Path:
        return Path(self.data)


class Train(Section):
    steps: Count
    batch: Count
    learning_rate: Positive


class TextModel(Section):
    cell: Literal["lstm", "gru"]
    layers: Annotated[Count, Field(le=8)]
    hidden: Width
    embedding: Width

    @pydantic.model_validator(mode="after")
    def _fits_in_a_file(self) -> Self:
        gates = self.hidden * (4 if self.cell == "lstm" else 3)
        inputs = self.embedding + (2 * self.layers - 1) * self.hidden + 2 * self.layers
        weights = gates * inputs + 256 * (self.embedding + self.hidden + 1)
        if weights > _MAX_WEIGHTS:
            raise ValueError(
                f"it has {weights:,} weights, and the limit is {_MAX_WEIGHTS:,}; "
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


class ImageModel(Section):
    transform: str
    prior: str
    width: Annotated[Width, Field(le=512)]
    prior_width: Annotated[Width, Field(le=512)]
    prior_radius: Annotated[Count, Field(le=3)]


class ImageTrain(Train):
    crop: Annotated[Whole, Field(ge=16, le=512)]
    rate_spread: Annotated[Real, Field(ge=0, le=2)]


class ImageTest(Section):
    effort: Annotated[Whole, Field(ge=0, le=3)]
    one_stream: bool
    max_pixels: Count


class Images(Branch):
    # 1 and 1.0 stay apart, as they do in the names that DVC gives to cells.
    betas: Annotated[
        list[Annotated[int, Field(gt=0, strict=True)] | Positive], AfterValidator(_distinct)
    ]
    z_channels: Annotated[
        list[Annotated[Count, Field(le=192, strict=True)]], AfterValidator(_distinct)
    ]
    model: ImageModel
    train: ImageTrain
    test: ImageTest


class Report(Section):
    show_own_data: bool


class Review(Section):
    size_percent: Annotated[Real, Field(ge=0)]


class Params(Section):
    run: Run
    text: Text
    digits: Images
    photos: Images
    report: Report
    review: Review

    def images(self, name: str) -> Images:
        return {"digits": self.digits, "photos": self.photos}[name]


Schema = TypeVar("Schema", bound=Section)


def validate(schema: type[Schema], values: object, source: str) -> Schema:
    try:
        return schema.model_validate(values)
    except pydantic.ValidationError as error:
        raise FewbitsError(f"{source}: {'; '.join(map(_explain, error.errors()))}") from None


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"])) or "the file"
    if problem["type"] in ("extra_forbidden", "missing"):
        return f"{key} is {'missing' if problem['type'] == 'missing' else 'not a known key'}"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
    return f"{key} is {problem['input']!r:.60}, but {reason}"


def _parse(text: bytes | str, source: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise FewbitsError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def load(path: Path = Path("params.yaml"), overrides: Iterable[str] = ()) -> Params:
    """Reads the file, with KEY=VALUE overrides whose keys are dotted paths."""
    values = _parse(path.read_bytes(), path.name)
    for override in overrides:
        key, equals, value = override.partition("=")
        *parents, last = key.split(".")
        section = values
        for parent in parents:
            section = section.get(parent) if isinstance(section, dict) else None
        if not equals or not isinstance(section, dict) or last not in section:
            raise FewbitsError(f"{override!r} is not KEY=VALUE with a key of params.yaml")
        section[last] = (
            value if key.endswith(("data", "prime")) or "*" in value else _parse(value, key)
        )
    return validate(Params, values, path.name)
