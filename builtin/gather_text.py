"""Makes the text corpus, and the held-out files on which the mixing engine is tuned."""

import gettext
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from corpus import logs
from corpus.sources import OPEN, SOURCES, Source, digest, files

_HELD_OUT = 6  # one file in this many, by its name
_PIECE = 1 << 15  # A source of one or two files is held out in pieces.
_LOGS, _LOG_BYTES = 400, 12_000
_WHOLE = {  # kinds and lengths that the sources lack
    "long.xml": ("khronos-api", "gl.xml"),
    "long.table": ("python3-astropy", "eopc04_IAU2000.62-now"),
    "airports.csv": ("python3-vega-datasets", "airports.csv"),
    "weather.csv": ("python3-vega-datasets", "seattle-weather.csv"),
    "ssh.log": (OPEN, "auth.log"),
    "server.log": (OPEN, "kafka-server.log*"),
    "state.log": (OPEN, "kafka-state-change.log"),
}


def _pieces(data: Path, source: Source) -> Iterator[tuple[bool, bytes]]:
    """Each with whether it is held out. Licences and menus are kept only a few times."""
    paths, seen = files(data, source.package, source.pattern), Counter[bytes]()
    for path in paths:
        lines = source.read(path)[: source.longest].splitlines(keepends=True)
        text = b"".join(line for line in lines if len(line) < 40 or seen[line] < 5)
        seen.update(set(lines))
        step = _PIECE if len(paths) < 3 else source.longest
        for start in range(0, len(text), step):
            yield digest(f"{path.name}/{start}") % _HELD_OUT == 0, text[start : start + step]


def _texts(data: Path) -> dict[tuple[bool, str], bytearray]:
    texts: dict[tuple[bool, str], bytearray] = {}
    for source in SOURCES:
        room = source.megabytes * 1e6
        for held_out, text in _pieces(data, source):
            part = texts.setdefault((held_out, source.kind), bytearray())
            part += (text + b"\n") * (1 if held_out else source.repeats)
            if (room := room - len(text) * (not held_out)) <= 0:
                break
    return texts


def _formats(data: Path) -> list[str]:
    """PostgreSQL's messages, in English."""
    with files(data, "postgresql-15", "de/LC_MESSAGES/postgres-15.mo")[0].open("rb") as file:
        keys = vars(gettext.GNUTranslations(file))["_catalog"]
    return [key for key in keys if isinstance(key, str) and key and "\n" not in key]


def main(data: Path, corpus: Path, tuning: Path) -> None:
    texts, formats = _texts(data), _formats(data)
    for number in range(_LOGS):
        service = logs.Service(f"train {number}", formats)
        lines = service.events() if number % 8 else service.requests(number % 16 == 0)
        texts[False, "logs"] += logs.take(lines, _LOG_BYTES)
    outputs = {tuning / name: files(data, *place)[0].read_bytes() for name, place in _WHOLE.items()}
    outputs[tuning / "long.jsonl"] = logs.take(
        logs.Service("tune", formats).requests(True), 3 << 20
    )
    for number in range(4):
        service = logs.Service(f"tune {number}", formats)
        outputs[tuning / f"made-up-{number}.log"] = logs.take(service.events(), 200_000)
    for (held_out, kind), text in texts.items():
        outputs[(tuning if held_out else corpus) / f"{kind}.txt"] = bytes(text)
    held = [text for (held_out, _), text in texts.items() if held_out]
    outputs[corpus / "validation.txt"] = b"".join(text[: len(text) // 200] for text in held)
    for path, content in outputs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
