"""The header of a .fewb file. See docs/format.md."""

import zlib
from dataclasses import dataclass

from fewbits import modelfile
from fewbits.errors import FormatError
from fewbits.formats import fields, methods
from fewbits.formats.methods import Method
from fewbits.system.transfer import Source, read_up_to

MAGIC = b"\xfeWB\x1a"
VERSION = 1
_EMBEDDED = 0x80


@dataclass(frozen=True)
class Header:
    method: Method
    model_id: bytes
    model: bytes = b""  # the whole model file, if it is embedded

    def pack(self) -> bytes:
        number = self.method.number | (_EMBEDDED if self.model else 0)
        start = MAGIC + bytes([VERSION, number]) + self.model_id
        return start + fields.sized(self.model) if self.model else start

    @property
    def checksum(self) -> int:
        """Where the body's running CRC-32 starts, so that it covers the header too."""
        return zlib.crc32(self.pack())

    @classmethod
    def read(cls, source: Source) -> Header:
        if read_up_to(source, len(MAGIC)) != MAGIC:
            raise FormatError("this is not a fewbits file; give one that `fewbits compress` wrote")
        return cls._after_magic(source)

    @classmethod
    def read_next(cls, source: Source) -> Header | None:
        """After a body: that of a file which was joined to it, if there is one."""
        if not (start := read_up_to(source, len(MAGIC))):
            return None
        if start != MAGIC:
            raise FormatError("other data follows the end of the file; remove it")
        if (header := cls._after_magic(source)).method.kind.binary:
            raise FormatError("an image follows the text; keep each image's .fewb file apart")
        return header

    @classmethod
    def _after_magic(cls, source: Source) -> Header:
        version, number = fields.read_exactly(source, 2)
        method = methods.BY_NUMBER.get(number & ~_EMBEDDED)
        if version != VERSION or method is None:
            raise FormatError(
                f"format {version}, method {number & ~_EMBEDDED} is unknown; "
                "upgrade fewbits, or else the file is damaged"
            )
        model_id = fields.read_exactly(source, modelfile.ID_BYTES)
        model = fields.read_sized(source, modelfile.MAX_BYTES) if number & _EMBEDDED else b""
        return cls(method, model_id, model)
