"""The methods that use the mixing engine: any bytes to a .fewb file and back, exactly."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fewbits import builtin
from fewbits.coding import coders
from fewbits.coding.stream import Streams
from fewbits.errors import FormatError
from fewbits.formats import fields
from fewbits.formats.coding import Job, Options, Summary
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import Progress, quietly, reporting_map
from fewbits.system.transfer import Sink, write_all
from fewbits.text.codec import planning, segments
from fewbits.text.codec.blocks import next_checksum
from fewbits.text.codec.repeats import Window
from fewbits.text.codec.segments import Block, Opening
from fewbits.text.engine import mixer, settings, tree
from fewbits.text.engine.settings import Phase, Setting
from fewbits.text.engine.walk import Engine
from fewbits.text.exact import network
from fewbits.text.exact.lanes import cut_lanes, slices
from fewbits.text.limits import KEPT, MAX_KEPT

_LITTLE = 0.9  # An output of more than this share of its input gained little.
_NO_TEXT = np.zeros(0, np.uint8)
_MOST_SEEN = segments.BLOCK_SIZE


def tensor_name(setting: Setting, part: str) -> str:
    return f"engine.{setting.name}.{part}"


def starting_weights(model: ModelFile, setting: Setting) -> dict[str, np.ndarray]:
    """A model that has none of its own uses the built-in model's."""
    owner = model if tensor_name(setting, "sets") in model.tensors else builtin.load("text")
    return {
        part: owner.integers(tensor_name(setting, part), shape, -32767, 32767)
        for part, shape in mixer.shapes(setting.inputs).items()
    }


def kept_text(model: ModelFile) -> np.ndarray:
    """The training text that it holds, if it was asked to."""
    if KEPT not in model.tensors:
        return _NO_TEXT
    return model.integers(KEPT, (min(model.tensors[KEPT].size, MAX_KEPT),), 0, 255, np.uint8)


class Run:
    """An engine's way through one block."""

    def __init__(
        self,
        model: ModelFile,
        setting: Setting,
        opening: Opening,
        weights: Mapping[str, np.ndarray],
    ) -> None:
        kept = kept_text(model) if setting != settings.FAST else _NO_TEXT
        bits = opening.size_bits
        if len(kept):
            bits = (min(1 << bits, _MOST_SEEN) + len(kept)).bit_length()
        self.model, self.first, self.done = model, len(kept), 0
        self.engine = Engine(setting, weights, tree.grow(opening.ranking), bits)
        self.text = np.zeros(1 << bits, np.uint8)
        if len(kept):
            self.text[: len(kept)] = kept
            with coders.running(coders.RANGE, unwritten := Streams.for_writing([0])):
                self._code_stretch(len(kept), settings.READING, unwritten, quietly)

    def encode(self, data: bytes, progress: Progress = quietly) -> bytes:
        """The payload, or the data itself if that is no longer."""
        self.text[self.done : self.done + len(data)] = np.frombuffer(data, np.uint8)
        streams = Streams.for_writing([len(data)])
        self._code(len(data), streams, progress)
        return streams.payloads()[0] if streams.lengths()[0] < len(data) else data

    def decode(self, payload: bytes, size: int, progress: Progress) -> bytes:
        if len(payload) == size:
            return self.encode(payload, progress) and payload  # It only learns.
        self._code(size, Streams.for_reading([payload]), progress)
        return self.text[self.done - size : self.done].tobytes()

    def _code(self, size: int, streams: Streams, progress: Progress) -> None:
        end = self.done + size
        with coders.running(coders.RANGE, streams):
            for phase in self.engine.setting.phases:
                if (stop := min(self.first + phase.end, end)) > self.done:
                    self._code_stretch(stop - self.done, phase, streams, progress)

    def _code_stretch(self, size: int, phase: Phase, streams: Streams, progress: Progress) -> None:
        bounds, known = self.done + cut_lanes(size, phase.lanes_for(size)), self.engine.tree
        symbols = known.order[: tree.RANKED if phase.hurried and known.ranked else None]
        lanes = network.start(self.model, len(bounds) - 1, phase.depth, symbols)
        predicted = len(symbols) * (phase.depth > 0)
        walk = self.engine.walker(
            lanes, predicted, phase.good_enough, self.text, bounds, streams.stream()
        )
        for steps in slices(bounds, streams, progress):
            walk(steps)
        self.done += size


@dataclass(frozen=True)
class Mixing:
    setting: Setting

    def _run(self, model: ModelFile, block: Block) -> Run:
        return Run(model, self.setting, block.opening, starting_weights(model, self.setting))

    def encode(self, job: Job, sink: Sink, options: Options) -> Summary:
        def work(planned: tuple[Block, list[bytes]], report: Progress) -> tuple[Block, list[bytes]]:
            run = self._run(job.model, block := planned[0])
            for index, segment in enumerate(block.segments):
                if not segment.unseen:
                    block.segments[index] = segment._replace(
                        payload=run.encode(segment.payload, report)
                    )
                report(segment.size - segment.new_bytes * (not segment.unseen))
            return planned

        write_all(sink, job.header.pack())
        checksum, size, written, start = job.header.checksum, 0, 0, b""
        plans = planning.plan(job.source, self.setting.ranked_from)
        for block, texts in reporting_map(work, plans, job.progress):
            for index, (segment, text) in enumerate(zip(block.segments, texts, strict=True)):
                checksum, size = next_checksum(checksum, text, segment.last), size + len(text)
                block.segments[index] = segment._replace(checksum=fields.pack_checksum(checksum))
            write_all(sink, packed := block.pack())
            written, start = written + len(packed), start or texts[0][:16]
        return Summary(size, "byte", planning.advice(start) if written > _LITTLE * size else "")

    def decode(self, job: Job, sink: Sink | None, name: str) -> Summary:
        def work(block: Block, report: Progress) -> tuple[Block, list[bytes], FormatError | None]:
            run, found = self._run(job.model, block), []
            try:
                for each in block.segments:
                    seen = 0 if each.unseen else each.new_bytes
                    found.append(run.decode(each.payload, seen, report) if seen else each.payload)
                    report(each.size - seen)
            except FormatError as error:
                return block, found, error
            return block, found, None

        checksum, size, window = job.header.checksum, 0, Window()
        for block, found, error in reporting_map(
            work, segments.read_blocks(job.source), job.progress
        ):
            for segment, new in zip(block.segments, found, strict=False):
                text = window.join(segment.repeats, new)
                checksum, size = next_checksum(checksum, text, segment.last), size + len(text)
                fields.verify(checksum, segment.checksum)
                if sink is not None:
                    write_all(sink, text)
            if error:
                raise error
        return Summary(size, "byte")


FAST, MIXED, BEST = map(Mixing, settings.SETTINGS)
