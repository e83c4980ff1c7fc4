"""The text codec: any bytes to a .fewb file and back, exactly."""

import io
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import BinaryIO, TypeVar

import numpy as np

from fewbits.base.errors import FewbitsError
from fewbits.base.modelfile import ModelFile
from fewbits.base.parallel import Progress, ordered_map, quietly
from fewbits.base.transfer import write_all
from fewbits.coding.coders import CODERS
from fewbits.formats import container
from fewbits.formats.codec import Codec
from fewbits.formats.container import Header
from fewbits.text import blocks, exact, messages
from fewbits.text.blocks import Block
from fewbits.text.model import TextModel
from fewbits.text.sampling import sample

Item = TypeVar("Item")
Result = TypeVar("Result")

# The longest and the shortest blocks. Mixed mode learns within a block, so it wants long ones,
# and these are the longest that keep a pipe under 600 MB.
_MIXED_BLOCKS, _PLAIN_BLOCKS = (5_000_000, 1 << 20), (1 << 19, 1 << 16)
_MIXED_THREADS = 2  # Each holds up to 180 MB of tables.


def choose_method(fast: bool, coder: str | None) -> str:
    if coder is not None and coder not in CODERS:
        raise FewbitsError(f"the coder {coder!r} is unknown; use one of {', '.join(CODERS)}")
    return coder if coder in ("huffman", "shannon") else "range" if fast or coder else "mixed"


def _in_threads(
    work: Callable[[Item, Progress], Result], items: Iterable[Item], method: str, progress: Progress
) -> Iterator[Result]:
    stop = threading.Event()

    def report(done: int) -> None:
        if stop.is_set():
            raise CancelledError
        progress(done)

    most = _MIXED_THREADS if method == "mixed" else 16
    return ordered_map(lambda item: work(item, report), items, most, stop.set)


class TextCodec(Codec):
    def __init__(self, file: ModelFile, keep_model: bool = True) -> None:
        super().__init__(file, keep_model)
        self.model = TextModel(file)

    def compress(
        self,
        data: bytes,
        *,
        fast: bool = False,
        coder: str | None = None,
        embed_model: bool = False,
    ) -> bytes:
        """Mixed mode, unless `fast` or a `coder` asks for the network alone."""
        out = io.BytesIO()
        self.compress_stream(io.BytesIO(data), out, fast=fast, coder=coder, embed_model=embed_model)
        return out.getvalue()

    def decompress(self, data: bytes) -> bytes:
        out = io.BytesIO()
        self.decompress_stream(io.BytesIO(data), out)
        return out.getvalue()

    def compress_stream(
        self,
        source: BinaryIO,
        sink: BinaryIO,
        *,
        fast: bool = False,
        coder: str | None = None,
        embed_model: bool = False,
        progress: Progress = quietly,
    ) -> None:
        """Like `compress`, in bounded memory."""
        header = self._header(choose_method(fast, coder), embed_model)
        method, checksum = header.method, header.checksum

        def encode(piece: tuple[bytes, bool], report: Progress) -> tuple[bytes, bytes, bool]:
            text, last = piece
            return text, min(text, self.model.encode(text, method, report), key=len), last

        write_all(sink, header.pack())
        pieces = blocks.cut(source, *(_MIXED_BLOCKS if method == "mixed" else _PLAIN_BLOCKS))
        for text, payload, last in _in_threads(encode, pieces, method, progress):
            checksum = blocks.next_checksum(checksum, text, last)
            block = Block(len(text), payload, last, container.pack_checksum(checksum))
            write_all(sink, block.pack())

    def decompress_stream(self, source: BinaryIO, sink: BinaryIO) -> None:
        """Writes each block once it has passed its check."""
        self.decode(Header.read(source), source, sink)

    def decode(
        self, header: Header, source: BinaryIO, sink: BinaryIO, progress: Progress = quietly
    ) -> None:
        """The same, for a source whose header has been read."""
        self.check(header)
        method, checksum = header.method, header.checksum

        def decode(block: Block, report: Progress) -> tuple[Block, bytes]:
            if block.stored:
                return block, block.payload
            return block, self.model.decode(block.payload, block.size, method, report)

        for block, text in _in_threads(decode, blocks.read_blocks(source), method, progress):
            checksum = blocks.next_checksum(checksum, text, block.last)
            container.verify(checksum, block.checksum)
            write_all(sink, text)

    def compress_messages(self, texts: Iterable[bytes]) -> list[bytes]:
        """A frame for each short message. Frames do not name their model: keep `id` with them."""
        self._secure_model()
        return messages.compress(self.model, [bytes(memoryview(text)) for text in texts])

    def decompress_messages(self, frames: Sequence[bytes]) -> list[bytes]:
        return messages.decompress(self.model, frames)

    def generate(
        self,
        prime: bytes = b"",
        length: int = 500,
        temperature: float = 0.8,
        seed: int | None = None,
    ) -> bytes:
        """The prime, followed by `length` bytes drawn from the network."""
        network, lanes = exact.start(self.model.network, 1)

        def feed(byte: int) -> np.ndarray:
            lanes.previous[0] = byte
            exact.advance(network, lanes, 1)
            return np.asarray(lanes.logits[0] / exact.ONE)

        return sample(feed, prime, length, temperature, seed)
