"""Dataclasses to JSON and back, with their types checked."""

from pathlib import Path

import pydantic

from fewbits.system import files


def dump[Record](kind: type[Record], record: Record, indent: int | None = None) -> bytes:
    return pydantic.TypeAdapter(kind).dump_json(record, indent=indent)


def parse[Record](kind: type[Record], data: bytes | str) -> Record:
    return pydantic.TypeAdapter(kind).validate_json(data)


def write[Record](path: Path, kind: type[Record], record: Record) -> None:
    files.write(path, dump(kind, record))


def read[Record](path: Path, kind: type[Record]) -> Record:
    return parse(kind, path.read_bytes())
