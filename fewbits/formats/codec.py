"""What the text and image codecs share: their model, and the header that names it."""

import io
from typing import BinaryIO

from fewbits.base.errors import ModelError
from fewbits.base.modelfile import ModelFile
from fewbits.formats import store
from fewbits.formats.container import Header


class Codec:
    def __init__(self, file: ModelFile, keep_model: bool = True) -> None:
        """Without `keep_model`, compressing stores no copy of the model: for throwaway streams."""
        self.file, self._keep_model = file, keep_model

    @property
    def id(self) -> str:
        return self.file.id.hex()

    def _secure_model(self) -> None:
        if self._keep_model:
            store.keep(self.file)

    def _header(self, method: str, embed_model: bool) -> Header:
        self._secure_model()
        return Header(method, self.file.id, self.file.data if embed_model else b"")

    @staticmethod
    def open(data: bytes) -> tuple[Header, BinaryIO]:
        source = io.BytesIO(data)
        return Header.read(source), source

    def check(self, header: Header) -> None:
        if header.model_id != self.file.id or header.kind != self.file.kind:
            raise ModelError(
                f"it needs the {header.kind} model {header.model_id.hex()}, not the "
                f"{self.file.kind} model {self.id}; give that one, or none to use the stored copy"
            )
