"""Makes a method out of a way to code one block: any bytes to a .fewb file and back, exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewbits.coding.stream import Streams
from fewbits.formats import fields
from fewbits.formats.coding import Job, Options, Summary
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import Progress, quietly, reporting_map
from fewbits.system.transfer import Sink, write_all
from fewbits.text.codec import blocks
from fewbits.text.codec.blocks import Block


def writable(data: bytes) -> np.ndarray:
    return np.frombuffer(bytearray(data), np.uint8)


@dataclass(frozen=True)
class Blockwise:
    # Runs both ways: it encodes the text (uint8) into the one stream, or fills it from that.
    code: Callable[[ModelFile, np.ndarray, Streams, Progress], object]
    growth: int  # the most bytes that one byte of text can take
    longest: int = 1 << 19  # block, in bytes
    shortest: int = 1 << 16  # block that is worth a thread of its own
    threads: int = 16  # at most

    def encode_payload(self, model: ModelFile, data: bytes, progress: Progress = quietly) -> bytes:
        streams = Streams.for_symbols([len(data)], self.growth)
        self.code(model, writable(data), streams, progress)
        return streams.payloads()[0]

    def decode_payload(
        self, model: ModelFile, payload: bytes, size: int, progress: Progress = quietly
    ) -> bytes:
        text = np.zeros(size, np.uint8)
        self.code(model, text, Streams.for_reading([payload]), progress)
        return text.tobytes()

    def encode(self, job: Job, sink: Sink, options: Options) -> Summary:
        def work(piece: tuple[bytes, bool], report: Progress) -> tuple[bytes, bytes, bool]:
            text, last = piece
            return text, min(text, self.encode_payload(job.model, text, report), key=len), last

        write_all(sink, job.header.pack())
        checksum, size = job.header.checksum, 0
        pieces = blocks.cut(job.source, self.longest, self.shortest)
        for text, payload, last in reporting_map(work, pieces, job.progress, self.threads):
            checksum, size = blocks.next_checksum(checksum, text, last), size + len(text)
            write_all(sink, Block(len(text), payload, last, fields.pack_checksum(checksum)).pack())
        return Summary(size, "byte")

    def decode(self, job: Job, sink: Sink | None, name: str) -> Summary:
        def work(block: Block, report: Progress) -> tuple[Block, bytes]:
            if block.stored:
                return block, block.payload
            return block, self.decode_payload(job.model, block.payload, block.size, report)

        checksum, size = job.header.checksum, 0
        found = blocks.read_blocks(job.source)
        for block, text in reporting_map(work, found, job.progress, self.threads):
            checksum, size = blocks.next_checksum(checksum, text, block.last), size + len(text)
            fields.verify(checksum, block.checksum)
            if sink is not None:
                write_all(sink, text)
        return Summary(size, "byte")
