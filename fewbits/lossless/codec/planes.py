"""A stack's colours, or its alpha, as bytes. Its pages lie above each other, as one tall image."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.coding import coders
from fewbits.coding.stream import Streams
from fewbits.errors import FormatError
from fewbits.formats import fields
from fewbits.lossless import model as weights
from fewbits.lossless.codec import levels, tiles
from fewbits.lossless.codec.levels import Levels
from fewbits.lossless.codec.tiles import Grid, Place
from fewbits.lossless.engine.walk import walk
from fewbits.lossless.limits import MAX_ERROR
from fewbits.modelfile import ModelFile
from fewbits.rasters.drawings import is_drawing
from fewbits.system.parallel import Progress, quietly, reporting_map
from fewbits.system.transfer import Source


class Plan(NamedTuple):
    levels: Levels
    error: int
    grid: Grid
    page: int  # the rows of one

    def run(self, model: ModelFile, tile: np.ndarray, streams: Streams, progress: Progress) -> None:
        """Codes the tile in place."""
        page = len(tile) if self.grid.height % self.page else self.page
        matrices, top = model.part(weights.read), self.levels.top
        with coders.running(coders.RANGE, streams):
            for done in walk(matrices, tile, top, self.error, page, streams.stream()):
                streams.refuse_overrun()
                progress(done)

    @property
    def stored_type(self) -> np.dtype:
        return np.dtype("u1" if self.levels.top < 256 else "<u2")


class Coded(NamedTuple):
    data: bytes
    checks: list[int]  # of each tile, as a decoder gets it


def _check(tile: np.ndarray) -> int:
    return zlib.crc32(tile.astype("<u2", copy=False).data)


def encode(
    model: ModelFile,
    samples: np.ndarray,
    page: int,
    error: int,
    order: np.ndarray | None,
    progress: Progress,
) -> Coded:
    """Of unsigned [rows, columns, 1 or 3]. `order` is a palette's, if the samples index one."""
    grid, exact = tiles.plan(samples, page), levels.fewest(samples, order)
    plans = [Plan(levels.span(samples), error, grid, page)] if error else []
    # Few colours, or flat ones, can take less with no error at all.
    if not error or exact.table is not None or is_drawing(samples):
        plans.append(Plan(exact, 0, grid, page))
    tried = (
        _encode(model, samples, plan, quietly if n else progress) for n, plan in enumerate(plans)
    )
    return min(tried, key=lambda coded: len(coded.data))


def _encode(model: ModelFile, samples: np.ndarray, plan: Plan, progress: Progress) -> Coded:
    def work(place: Place, report: Progress) -> tuple[bytes, int]:
        tile = plan.levels.inwards(samples[place])
        streams = Streams.for_writing([room := tile.size * plan.stored_type.itemsize])
        plan.run(model, tile, streams, report)
        stored = streams.lengths()[0] >= room
        payload = tile.astype(plan.stored_type).tobytes() if stored else streams.payloads()[0]
        return fields.sized(payload), _check(tile)

    if not plan.levels.top:
        return Coded(plan.levels.pack(), [])
    payloads, checks = zip(
        *reporting_map(work, plan.grid.places(*samples.shape[:2]), progress), strict=True
    )
    start = plan.levels.pack() + fields.varint(plan.error) + plan.grid.pack()
    return Coded(b"".join([start, *payloads]), list(checks))


def decode(
    model: ModelFile, source: Source, out: np.ndarray, page: int, progress: Progress
) -> Sequence[int]:
    """Fills `out`, and returns each tile's check."""
    rows, columns, channels = out.shape
    found = Levels.read(source, channels)
    if not found.top:
        out[:] = found.outwards(np.zeros((1, 1, found.channels), np.uint16))
        return []
    plan = Plan(
        found, fields.read_varint(source, MAX_ERROR), Grid.read(source, rows, columns), page
    )

    def work(job: tuple[Place, bytes], report: Progress) -> int:
        place, payload = job
        tile = np.zeros((*out[place].shape[:2], found.channels), np.uint16)
        if len(payload) < tile.size * plan.stored_type.itemsize:
            plan.run(model, tile, Streams.for_reading([payload]), report)
        else:
            tile[:] = np.ndarray(tile.shape, plan.stored_type, payload)
            if tile.max() > found.top:
                raise FormatError.damaged("a stored sample is out of range")
        out[place] = found.outwards(tile)
        return _check(tile)

    jobs = (
        (each, fields.read_sized(source, 2 * out[each].size))
        for each in plan.grid.places(rows, columns)
    )
    return list(reporting_map(work, jobs, progress))
