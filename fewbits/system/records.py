"""Dataclasses to JSON and back, with their types checked."""

from pathlib import Path
from typing import TypeVar

import pydantic

from fewbits.system import files

Record = TypeVar("Record")


def dump(kind: type[Record], record: Record, indent: int | None = None) -> bytes:
    return pydantic.TypeAdapter(kind).dump_json(record, indent=indent)


def parse(kind: type[Record], data: bytes | str) -> Record:
    return pydantic.TypeAdapter(kind).validate_json(data)


def write(path: Path, kind: type[Record], record: Record) -> None:
    files.write(path, dump(kind, record))


def read(path: Path, kind: type[Record]) -> Record:
    return parse(kind, path.read_bytes())
