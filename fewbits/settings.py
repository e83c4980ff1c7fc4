"""Reading params.yaml, and the parts of its schema that the branches share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from pydantic import BeforeValidator, Field

from fewbits.errors import FewbitsError

FILE = Path("params.yaml")


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def distinct[Value](values: list[Value]) -> list[Value]:
    if len(set(values)) < len(values):
        raise ValueError("it lists a value twice")
    return values


# Numbers may arrive as text: PyYAML reads DVC's 1e-06 as a string.
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Real = Annotated[float, BeforeValidator(_not_a_switch), Field(allow_inf_nan=False)]
Count = Annotated[Whole, Field(ge=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(ge=0, lt=1)]


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Run(Section):
    seed: Seed
    split_seed: Seed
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
    model_config = pydantic.ConfigDict(serialize_by_alias=True)

    start: Literal["scratch", "builtin"] = Field(alias="from")
    steps: Count
    batch: Count
    learning_rate: Positive


def validate[Schema: Section](schema: type[Schema], values: object, *place: str) -> Schema:
    """`place` is the keys that lead to these values."""
    try:
        return schema.model_validate(values)
    except pydantic.ValidationError as error:
        problems = (_explain(problem, place) for problem in error.errors())
        raise FewbitsError(f"{FILE}: {'; '.join(problems)}") from None


def section[Schema: Section](schema: type[Schema], values: object, name: str) -> Schema:
    if not isinstance(values, dict) or name not in values:
        raise FewbitsError(f"{FILE}: {name} is missing")
    return validate(schema, values[name], name)


def _explain(problem: Any, place: tuple[str, ...]) -> str:
    key = ".".join(map(str, (*place, *problem["loc"]))) or "the file"
    if problem["type"] in ("extra_forbidden", "missing"):
        return f"{key} is {'missing' if problem['type'] == 'missing' else 'not a known key'}"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
    return f"{key} is {problem['input']!r:.60}, but {reason}"


def _parse(text: bytes | str, source: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise FewbitsError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def read(path: Path = FILE, overrides: Iterable[str] = ()) -> object:
    """The file's values, with KEY=VALUE overrides whose keys are dotted paths."""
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
    return values


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys as dotted paths."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= (
            flatten(value, f"{prefix}{key}.")
            if isinstance(value, Mapping)
            else {f"{prefix}{key}": value}
        )
    return flat
