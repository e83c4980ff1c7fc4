"""What came the last time that the neighbours had these very colours, as they often do in drawings.

Two wide contexts remember whole pixels. Where those have been reliable, one flag codes the pixel,
and no network runs. Narrow ones remember a sample, after the pixel's earlier channels too.
"""

from typing import NamedTuple

import numpy as np

from fewbits.coding.range import code_bit
from fewbits.coding.stream import Stream
from fewbits.kernels.jit import inline, int64, routine
from fewbits.kernels.simd import prefetch
from fewbits.lossless.engine.front import (
    COLOUR,
    HERE,
    LANES,
    NEAR,
    STRETCH,
    VALUE,
    WEST,
    Front,
    one,
    put_one,
)
from fewbits.lossless.engine.work import GUESSES, NO_GUESS, Tile

WIDE = 2
NARROW = GUESSES - WIDE
_ORDERS = 0, 1, 2, 4, 10, 20  # nearest neighbours in the narrow contexts, and in the first wide one
_ROW_ENDS = 1, 4, 18, 32, 30  # in NEAR, the last of each row. The second wide context ends at them.
_MASK, _ID_MASK = 0xFFFFFFFF, 0xFFFFFF
_FACTORS = np.array([pow(0x2F0B4C47, n + 1, 1 << 32) for n in range(len(NEAR))])
_TAG_SHIFT, _MISSES_SHIFT, _RUN_SHIFT = 22, 20, 16  # in a narrow slot, above the value
_MAX_RUN, _MAX_MISSES, _MAX_COUNT = 15, 3, 4095
_GRADES, _CALMS = 32, 8
_ONE = 1 << 16
_SURE = 0.02  # the chance of a miss below which the flag is used

PIXEL = np.dtype(
    [
        ("tag", np.uint32),
        ("colour", np.uint16, 3),
        ("hits", np.uint16),
        ("misses", np.uint16),
        ("used", np.uint16),
    ]
)
_LOG2 = np.array([n.bit_length() for n in range(_MAX_COUNT + 1)], np.uint8)


class Memory(NamedTuple):
    pixels: np.ndarray  # PIXEL [slots]
    samples: np.ndarray  # uint32 [slots]: tag, misses, run and value
    shift: int  # from a key to its slot
    odds: (
        np.ndarray
    )  # float32 [situations, 2]: the chance of a miss, and the rate at which it learns
    contexts: np.ndarray  # uint32 [LANES, GUESSES]
    keys: np.ndarray  # uint32 [LANES, GUESSES]
    colours: np.ndarray  # int32 [LANES, WIDE, 3]: what the wide contexts guess, or NO_GUESS
    situations: np.ndarray  # int64 [LANES]
    calm: np.ndarray  # int64 [LANES]: pixels since the last one that a wide context got wrong


def start(area: int) -> Memory:
    bits = min(area.bit_length() + 4, 19)
    odds = np.full((_GRADES * _GRADES * _CALMS, 2), (0.25, 0.4), np.float32)
    return Memory(
        np.zeros(1 << bits, PIXEL),
        np.zeros(1 << bits, np.uint32),
        32 - bits,
        odds,
        np.zeros((LANES, GUESSES), np.uint32),
        np.zeros((LANES, GUESSES), np.uint32),
        np.zeros((LANES, WIDE, 3), np.int32),
        np.zeros(LANES, np.int64),
        np.zeros(LANES, np.int64),
    )


@inline
def _scrambled(key: int) -> int:
    key = ((key & _MASK) * 0x2C9277B5) & _MASK
    return ((key ^ (key >> 15)) * 0x2F0B4C47) & _MASK


@inline
def name_pixel(front: Front, lane: int, channels: int) -> None:
    """Fills the planes of hashes: of its colour, and of about 24 pixels that end with it."""
    colour = 0
    for channel in range(channels):
        colour = (colour * 0x01000193 + one(front, VALUE + channel, HERE, lane)) & _MASK
    colour = _scrambled(colour + 1) >> 8
    put_one(front, COLOUR, lane, colour)
    put_one(front, STRETCH, lane, (2 * one(front, STRETCH, WEST, lane) + colour) & _ID_MASK)


@routine
def find_contexts(memory: Memory, front: Front) -> None:
    for lane in range(LANES):
        contexts, summed, first = memory.contexts[lane], 0, 1
        for context in range(len(_ORDERS)):
            for near in range(first, _ORDERS[context] + 1):
                summed += one(front, COLOUR, near, lane) * int(_FACTORS[near])
            contexts[context], first = summed & _MASK, _ORDERS[context] + 1
        for up, near in enumerate(_ROW_ENDS):
            summed += one(front, STRETCH, near, lane) * int(_FACTORS[-1 - up])
        contexts[GUESSES - 1] = summed & _MASK
        for context in range(NARROW, GUESSES):
            memory.keys[lane, context] = key = _scrambled(int(contexts[context]) + context)
            prefetch(memory.pixels, key >> memory.shift)


@inline
def _pixel_slot(memory: Memory, lane: int, wide: int) -> tuple[np.uint64, bool]:
    """Its index, and whether it is this context's."""
    key = int(memory.keys[lane, NARROW + wide])
    index = np.uint64(key >> memory.shift)
    slot = memory.pixels[index]
    return index, bool((slot["tag"] == key) & (slot["hits"] > 0))


@inline
def _grade(slot: np.void) -> int:
    """From 1 to 31, by how often its colour came and how often another did."""
    hits, misses = int(_LOG2[slot["hits"] & _MAX_COUNT]), int(_LOG2[slot["misses"] & _MAX_COUNT])
    return (
        min(hits, 12) if misses == 0 else 13 + min(max(hits - misses + 1, 0), 8) + 9 * (misses > 2)
    )


@inline
def settle(
    stream: Stream,
    memory: Memory,
    front: Front,
    work: np.void,
    tile: Tile,
    lane: int,
    pixel: np.ndarray,
) -> bool:
    """Codes the pixel as a flag if it is sure to be the guess. Returns whether it was."""
    colours, situation, best, agree = memory.colours[lane], 0, -1, True
    for wide in range(WIDE):
        index, found = _pixel_slot(memory, lane, wide)
        slot = memory.pixels[index]
        for channel in range(len(pixel)):
            colours[wide, channel] = slot["colour"][channel] if found else NO_GUESS
            agree &= best < 0 or not found or colours[wide, channel] == colours[0, channel]
        work["runs"][(NARROW + wide) * LANES + lane] = slot["hits"] * found
        work["misses"][(NARROW + wide) * LANES + lane] = slot["misses"] * found
        situation = situation * _GRADES + _grade(slot) * found
        best = wide if found else best
    calm = min(int(_LOG2[min(memory.calm[lane], _MAX_COUNT)]), _CALMS - 1)
    memory.situations[lane] = situation = (situation * _CALMS + calm) * agree
    miss, work["refused"][lane] = memory.odds[situation, 0], 0
    if best < 0 or not agree or miss > np.float32(_SURE):
        return False
    wrong = False
    for channel in range(len(pixel)):
        wrong |= abs(int(pixel[channel]) - colours[best, channel]) > tile.error
    if code_bit(stream, int(miss * np.float32(_ONE)) + 1, int(wrong)):
        work["refused"][lane] = 1
        return False
    for channel in range(len(pixel)):
        pixel[channel] = colours[best, channel]
    return True


@inline
def remember_pixel(memory: Memory, lane: int, pixel: np.ndarray) -> None:
    wrong = True
    for wide in range(WIDE):
        index, found = _pixel_slot(memory, lane, wide)
        slot = memory.pixels[index]
        same = guessed = True
        for channel in range(len(pixel)):
            same &= slot["colour"][channel] == pixel[channel]
            guessed &= memory.colours[lane, wide, channel] == pixel[channel]
        wrong = not guessed if memory.colours[lane, wide, 0] != NO_GUESS else wrong
        hits, misses = (int(slot["hits"]), int(slot["misses"])) if found else (0, 0)
        hits, misses = hits + (same or not found), misses + (found and not same)
        if not found or (not same and misses * 2 > hits):
            for channel in range(len(pixel)):
                slot["colour"][channel] = pixel[channel]
            hits, misses = 1, min(misses, 2)
        halve = int(hits > _MAX_COUNT)
        slot["tag"], slot["hits"], slot["misses"] = (
            memory.keys[lane, NARROW + wide],
            hits >> halve,
            misses >> halve,
        )
    memory.calm[lane] = 0 if wrong else memory.calm[lane] + 1
    odds = memory.odds[memory.situations[lane]]
    odds[0] += ((np.float32(1) if wrong else np.float32(1e-6)) - odds[0]) * odds[1]
    odds[1] = max(odds[1] - odds[1] * odds[1], np.float32(1 / 4096))


@routine
def guess_samples(
    memory: Memory, front: Front, work: np.void, channel: int, lanes: np.ndarray
) -> None:
    for lane in lanes:
        earlier, colours = channel, memory.colours[lane]
        for before in range(channel):
            earlier = _scrambled(earlier + (one(front, VALUE + before, HERE, int64(lane)) << 2))
        for context in range(NARROW):
            key = _scrambled(
                int(memory.contexts[lane, context]) + earlier * 0x101 + context * 0x3D4D51CB
            )
            memory.keys[lane, context] = key
            prefetch(memory.samples, key >> memory.shift)
        for wide in range(WIDE):
            alive = True
            for before in range(channel):
                alive &= colours[wide, before] == one(front, VALUE + before, HERE, int64(lane))
            work["guesses"][np.uint64((NARROW + wide) * LANES) + lane] = (
                colours[wide, channel] if alive else NO_GUESS
            )


@inline
def _sample_slot(memory: Memory, key: int) -> int:
    """Its content, or 0 if it is another context's."""
    slot = int(memory.samples[np.uint64(key >> memory.shift)])
    return slot * int((slot >> _TAG_SHIFT) == (key & (_MASK >> _TAG_SHIFT)))


@routine
def fetch_samples(memory: Memory, work: np.void, lanes: np.ndarray) -> None:
    """A little after `guess_samples`, when the slots have arrived."""
    for lane in lanes:
        for context in range(NARROW):
            slot, at = (
                _sample_slot(memory, int(memory.keys[lane, context])),
                np.uint64(context * LANES) + lane,
            )
            work["runs"][at] = run = (slot >> _RUN_SHIFT) & _MAX_RUN
            work["misses"][at] = (slot >> _MISSES_SHIFT) & _MAX_MISSES
            work["guesses"][at] = (slot & 0xFFFF) - int(run == 0)


@routine
def remember_samples(memory: Memory, front: Front, channel: int, lanes: np.ndarray) -> None:
    for lane in lanes:
        value = one(front, VALUE + channel, HERE, int64(lane))
        for context in range(NARROW):
            key = int(memory.keys[lane, context])
            slot = _sample_slot(memory, key)
            run, misses = (slot >> _RUN_SHIFT) & _MAX_RUN, (slot >> _MISSES_SHIFT) & _MAX_MISSES
            same = int((slot & 0xFFFF) == value)
            stays = (1 - same) & int(run > 3)  # A steady value outlasts one exception.
            misses = min(misses + int(run > 0) - same, _MAX_MISSES) - (
                same & int(run == _MAX_RUN) & int(misses > 0)
            )
            run = min(run * same + 1, _MAX_RUN) + stays * ((run >> 2) - 1)
            kept = value + stays * ((slot & 0xFFFF) - value)
            facts = (key << _TAG_SHIFT) | (max(misses, 0) << _MISSES_SHIFT) | (run << _RUN_SHIFT)
            memory.samples[np.uint64(key >> memory.shift)] = (facts | kept) & _MASK
