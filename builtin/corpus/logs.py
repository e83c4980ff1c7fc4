"""Made-up logs. Openly licensed real ones are few, and each shows only one layout."""

import json
import random
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

Draw = Callable[[], object]
_CLOCKS = (
    *("%Y-%m-%d %H:%M:%S,{ms}", "%Y-%m-%dT%H:%M:%S.%fZ", "%b %e %H:%M:%S"),
    *("[%a %b %d %H:%M:%S %Y]", "%m-%d %H:%M:%S.{ms}", "%y/%m/%d %H:%M:%S"),
    *("[%Y-%m-%d %H:%M:%S.{ms}]", "%Y%m%d %H%M%S", "%Y/%m/%d %H:%M:%S"),
)
_LEVELS = "INFO WARN ERROR DEBUG", "[info] [notice] [error] [warn]", "I D W E", "LOG: ERROR: HINT:"
_AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{}.0.{}",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{}.0) Gecko/20100101 Firefox/{}.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.{} Safari/605.{}",
    "curl/7.{}.{}",
    "python-requests/2.{}.{}",
)


class Service:
    """One program's habits. `formats` are messages with printf's marks in them."""

    def __init__(self, seed: str, formats: Sequence[str]) -> None:
        self.rng = random.Random(seed)
        self.formats = self.rng.sample(formats, self.rng.randint(8, 80))
        self.words = re.findall(r"\b[a-z]{3,}", " ".join(self.rng.sample(formats, 200)))

    def pool(self, draw: Draw, size: int) -> Draw:
        """A few values, of which some are far more common, and which come in bursts."""
        values, rng, held = [draw() for _ in range(size)], self.rng, [0]
        stay = rng.choice([0, 0.5, 0.9])

        def pick() -> object:
            if rng.random() > stay:
                held[0] = int(size ** rng.random()) - 1
            return values[held[0]]

        return pick

    def name(self, joint: str, most: int) -> str:
        return joint.join(self.rng.choices(self.words, k=self.rng.randint(1, most)))

    def address(self) -> str:
        return ".".join(str(self.rng.randrange(256)) for _ in range(4))

    def variable(self) -> Draw:
        rng = self.rng
        counter, step = [rng.randrange(10 ** rng.randint(1, 7))], rng.choice([1, 1, 3, 200])

        def count() -> int:
            counter[0] += rng.randint(1, step)
            return counter[0]

        draws: list[Draw] = [
            count,
            self.address,
            lambda: int(rng.lognormvariate(5, 2)),
            lambda: f"{rng.lognormvariate(0, 1):.3f}",
            lambda: hex(rng.getrandbits(32)),
            lambda: uuid.UUID(int=rng.getrandbits(128), version=4),
            lambda: "/" + self.name("/", 4),
            lambda: self.name("_", 2),
        ]
        draw = rng.choice(draws)
        return draw if draw is count or rng.random() < 0.1 else self.pool(draw, rng.randint(2, 60))

    def times(self) -> Iterator[datetime]:
        now = datetime(2005, 1, 1) + timedelta(self.rng.uniform(0, 8000))
        pace = self.rng.uniform(-5, 2)
        while True:
            yield (now := now + timedelta(seconds=self.rng.lognormvariate(pace, 2)))

    def events(self) -> Iterator[str]:
        rng, clock = self.rng, self.rng.choice(_CLOCKS)
        layout = rng.choice(
            ["{0} {1} [{2}] {3}: ", "{0} {4} {3}[{2}]: ", "{0} {2} {1} ", "{0} {1} "]
        )
        level, part = self.pool(iter(rng.choice(_LEVELS).split() * 2).__next__, 4), self.name
        source, host = self.pool(lambda: part(".", 4), 12), part("-", 2)
        thread, shared = self.variable(), [self.variable() for _ in range(12)]
        kinds = [
            (level(), source(), re.split(r"%\w+", text), rng.choices(shared, k=text.count("%")))
            for text in self.formats
        ]
        follower = [self.pool(lambda: rng.randrange(len(kinds)), rng.randint(2, 5)) for _ in kinds]
        kind = 0
        for now in self.times():
            kind = int(str(follower[kind]())) if rng.random() < 0.97 else rng.randrange(len(kinds))
            severity, origin, pieces, variables = kinds[kind]
            stamp = now.strftime(clock).format(ms=f"{now.microsecond // 1000:03}")
            filled = (
                f"{draw()}{piece}" for draw, piece in zip(variables, pieces[1:], strict=False)
            )
            yield (
                layout.format(stamp, severity, thread(), origin, host) + pieces[0] + "".join(filled)
            )

    def requests(self, as_json: bool) -> Iterator[str]:
        rng = self.rng
        agent = self.pool(lambda: rng.choice(_AGENTS).format(*rng.sample(range(130), 2)), 60)
        client = self.pool(lambda: (self.address(), agent()), 3000)
        ending = ["", "/", ".html", ".png", ".js", ".css", ".php"]
        page = self.pool(lambda: (self.name("/", 3) + rng.choice(ending), rng.randrange(9**5)), 300)
        for now in self.times():
            visitor, wanted = client(), page()
            assert isinstance(visitor, tuple) and isinstance(wanted, tuple)
            status = rng.choices([200, 304, 404, 301], [20, 6, 2, 1])[0]
            fields = {
                "client": visitor[0],
                "at": now.strftime("%d/%b/%Y:%H:%M:%S +0000"),
                "line": f"GET /{wanted[0]} HTTP/1.1",
                "status": status,
                "size": wanted[1] * (status == 200),
                "browser": visitor[1],
            }
            common = '{client} - - [{at}] "{line}" {status} {size} "-" "{browser}"'
            yield json.dumps(fields) if as_json else common.format_map(fields)


def take(lines: Iterator[str], size: int) -> bytes:
    text = bytearray()
    while len(text) < size:
        text += f"{next(lines)}\n".encode()
    return bytes(text)
