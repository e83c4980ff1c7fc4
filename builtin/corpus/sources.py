"""What the corpus is made of. docs/builtin.md has the licences."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from corpus.readers import messages, paragraphs, plain, prompts, resources, typed

OPEN = "open-data"
_BARRED = re.compile("testdata|shakespeare", re.IGNORECASE)  # They hold benchmarks' texts.


def digest(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])


def files(data: Path, package: str, pattern: str) -> list[Path]:
    found = (path for path in data.glob(f"{package}/**/{pattern}") if not path.is_symlink())
    usable = (path for path in found if path.is_file() and not _BARRED.search(str(path)))
    return sorted(usable, key=lambda path: (digest(f"{path.name}/order"), path))


class Source(NamedTuple):
    kind: str
    package: str  # Debian's, or OPEN
    pattern: str
    megabytes: float  # at most
    read: Callable[[Path], bytes] = plain
    longest: int = 40_000  # bytes of one file
    repeats: int = 1  # for what is scarce and matters


def _language(code: str, megabytes: float, repeats: int = 1) -> list[Source]:
    locale, whole = code.replace("-", "_"), 1 << 21
    return [
        Source(code, "chromium-l10n", f"{code}.pak", megabytes, resources, whole, repeats),
        Source(code, "python3-django*", f"{locale}/LC_MESSAGES/*.mo", megabytes / 2, messages),
        Source(
            code, "postgresql*-15", f"{locale}/LC_MESSAGES/*.mo", megabytes / 2, messages, whole
        ),
        Source(code, "apache2-doc", f"{code.lower()}/**/*.html", megabytes / 2, paragraphs),
    ]


_SOME_LANGUAGES = "ar bg cs el fa fi he hi hu id nl pl ro sv th tr uk vi zh-TW"
SOURCES = [
    Source("novels", OPEN, "novels-eng/*", 20, plain, 1 << 18),
    Source("books", OPEN, "novels-eng/*", 21, typed, 1 << 18),
    Source("de", OPEN, "novels-deu/*", 6, plain, 1 << 18),
    Source("fr", OPEN, "novels-fra/*", 4, plain, 1 << 18),
    Source("ru", "festvox-ru", "txt.done.data", 1, prompts, 1 << 18, repeats=4),
    *_language("ru", 1.2, repeats=2),
    *(each for code in ["de", "es", "ja", "zh-CN"] for each in _language(code, 0.8)),
    *(each for code in ["fr", "it", "ko", "pt-BR"] for each in _language(code, 0.4)),
    *(each for code in _SOME_LANGUAGES.split() for each in _language(code, 0.15)),
    Source("prose", "jargon-text", "jargon.txt.gz", 1.5, plain, 1 << 21, repeats=2),
    Source("prose", "dict-devil", "*.dz", 0.4, plain, 1 << 19),
    *(
        Source("prose", package, "*.html", 2, paragraphs, 1 << 17)
        for package in [
            "python3.11-doc",
            "postgresql-doc-15",
            "sqlite3-doc",
            "python-sklearn-doc",
            "python-astropy-doc",
            "python-django-doc",
            "libx11-doc",
        ]
    ),
    Source("manuals", "python3.11-doc", "*.rst.txt", 2),
    Source("manuals", "rust-src", "*.md", 3),
    Source("manuals", "nodejs-doc", "*.md.gz", 0.7),
    Source("manuals", "freebsd-manpages", "*.4freebsd.gz", 0.8),
    *(
        Source("html", package, "*.html", 1.2, longest=20_000)
        for package in ["postgresql-doc-15", "sqlite3-doc", "rust-src", "libx11-doc", "nodejs-doc"]
    ),
    Source("html", "apache2-doc", "en/**/*.html", 1.2),
    Source("xml", "unicode-cldr-core", "*.xml", 2.5, longest=8_000),
    Source("xml", "docbook-xsl", "*.xsl", 1),
    Source("xml", "rust-src", "*.xml", 0.4),
    Source("xml", "python-astropy-doc", "*.svg", 0.3, longest=8_000),
    Source("c", "postgresql-server-dev-15", "*.h", 2.5),
    Source("c", "libstb-dev", "*.h", 2, longest=1 << 18, repeats=2),
    Source("c", "tcl8.6-dev", "*.h", 0.6),
    Source("c", "rust-src", "*.c", 1),
    Source("c", "golang-1.19-src", "*.c", 0.3),
    Source("c", "llvm-14-dev", "*.h", 2.5),
    Source("python", "libpython3.11-stdlib", "*.py", 3),
    Source("python", "python3-django", "*.py", 1.5),
    Source("python", "python3-astropy", "*.py", 1.5),
    Source("go", "golang-1.19-src", "*.go", 3, longest=20_000),
    Source("java", "bazel-bootstrap-source", "*.java", 3),
    Source("shell", "bazel-bootstrap-source", "*.sh", 0.7),
    Source("rust", "rust-src", "library/**/*.rs", 2, longest=20_000),
    Source("javascript", "libjs-three", "*.js", 2),
    Source("ruby", "libruby3.1", "*.rb", 0.8),
    Source("sql", "postgresql-15", "*.sql", 0.4),
    Source("json", OPEN, "json/*", 1.5, longest=20_000),
    Source("json", "python3-botocore", "*.json", 1.5, longest=10_000),
    Source("tables", OPEN, "tables/*", 4),
    Source("logs", OPEN, "logs/kafka-[ck]*", 1, longest=1 << 17),
]
