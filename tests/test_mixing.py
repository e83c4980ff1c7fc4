"""The three settings of the mixing engine, and the files that they write."""

import io
import itertools

import numpy as np
import pytest

import fewbits
from fewbits import FormatError, builtin
from fewbits.formats import fields
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.text.codec import repeats, segments
from fewbits.text.engine import settings
from tests.samples import PLAYS, PROSE, noise

SETTINGS = {"fast": {"fast": True}, "mixed": {}, "best": {"best": True}}
each_setting = pytest.mark.parametrize("flags", SETTINGS.values(), ids=SETTINGS)


@pytest.fixture(scope="module")
def shipped():
    return fewbits.load("builtin:text")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(segments, "BLOCK_SIZE", 5000)
    monkeypatch.setattr(segments, "SEGMENT_SIZE", 1000)


def blocks_of(coded):
    Header.read(source := io.BytesIO(coded))
    return list(segments.read_blocks(source))


@each_setting
def test_every_length_to_300_and_around_each_change_of_phase(text_codec, flags):
    edges = {end + more for end in (1 << 15, 1 << 16) for more in (0, 1 << 12)}
    for size in [*range(301), *(edge + step for edge in edges for step in (-1, 0, 1))]:
        text = PLAYS[5000 : 5000 + size]
        assert text_codec.decompress(text_codec.compress(text, **flags)) == text


@each_setting
def test_any_bytes_open_with_no_store(shipped, flags, store):
    texts = (
        bytes(range(256)) * 200,
        b"a\r\nb\r\n" * 9,
        "\ufeffé€".encode()[:-1],
        noise(300),
        bytes(9000),
    )
    for text in texts:
        assert fewbits.decompress(shipped.compress(text, **flags)) == text
    assert not store.exists()


def test_each_setting_is_smaller_than_the_last_and_the_built_in_model_knows_prose(
    shipped, text_codec
):
    text = PROSE + PLAYS[:40000]
    fast, mixed, best = (len(shipped.compress(text, **flags)) for flags in SETTINGS.values())
    assert best < mixed < fast < len(text_codec.compress(text, best=True))


def test_the_built_in_model_is_within_its_limit():
    assert len(builtin.load("text").data) <= 4_000_000


@pytest.mark.parametrize("setting", settings.SETTINGS, ids=SETTINGS)
def test_a_setting_only_speeds_up_as_a_block_goes_on(setting):
    for early, late in itertools.pairwise(setting.phases):
        assert early.end < late.end and early.depth >= late.depth and early.lanes <= late.lanes


def test_lengths_around_each_boundary_and_any_number_of_threads(
    text_codec, small_blocks, monkeypatch
):
    for size in (edge + step for edge in (1000, 5000, 6000, 20000) for step in (-1, 0, 1)):
        outputs = set()
        for threads in "125":
            monkeypatch.setenv("FEWBITS_THREADS", threads)
            outputs.add(coded := text_codec.compress(PLAYS[:size]))
            assert text_codec.decompress(coded) == PLAYS[:size]
        assert len(outputs) == 1 and len(blocks_of(coded)) == -(-size // 5000)


def test_the_engine_learns_from_a_segment_that_it_could_not_shrink(text_codec, small_blocks):
    unfit = bytes(np.random.default_rng(0).permutation(256).tolist())[:3]
    text = PLAYS[:1000] + unfit
    (block,) = blocks_of(coded := text_codec.compress(text))
    assert [(each.stored, each.unseen) for each in block.segments] == [
        (False, False),
        (True, False),
    ]
    assert text_codec.decompress(coded) == text


def test_noise_passes_the_engine_by_and_text_beside_it_does_not(text_codec):
    text = PLAYS[: 1 << 16] + noise(1 << 17) + PLAYS[1 << 16 : 80000]
    (block,) = blocks_of(coded := text_codec.compress(text, fast=True))
    assert [each.unseen for each in block.segments] == [False, True, False]
    assert text_codec.decompress(coded) == text
    assert len(text_codec.compress(noise(5000))) == 5000 + 20
    assert len(text_codec.compress(noise(60000) + noise(60000)[:2000])) < 60040


def test_a_repeat_costs_almost_nothing_up_to_32_mib_back(text_codec):
    text, filler = PLAYS[:50000], noise(repeats.REACH - 50000)
    once, twice = (text_codec.compress(text + filler + end, fast=True) for end in (b"", text))
    assert len(twice) - len(once) < 40
    assert text_codec.decompress(twice) == text + filler + text


def test_repeats_are_undone_wherever_the_pieces_end():
    rng = np.random.default_rng(0)
    for _ in range(20):
        parts = [rng.bytes(rng.integers(1, 9000)) for _ in range(4)] + [b"ab" * 4000, bytes(7000)]
        text = b"".join(parts[i] for i in rng.integers(len(parts), size=30))
        cuts, writer, reader = (
            np.sort(rng.integers(len(text), size=3)),
            repeats.Window(),
            repeats.Window(),
        )
        pieces = [text[a:b] for a, b in itertools.pairwise([0, *cuts, len(text)])]
        splits = [writer.split(piece, 0) for piece in pieces]
        assert [reader.join(*each) for each in splits] == pieces
        assert sum(len(new) for _, new in splits) < 0.6 * len(text)


def test_all_before_the_damaged_segment_reaches_the_sink(text_codec, small_blocks):
    text = PLAYS[:14000]
    coded = text_codec.compress(text)
    for number, segment in enumerate(s for block in blocks_of(coded) for s in block.segments):
        at = coded.index(segment.payload) + 9
        for damaged in (coded[:at], coded[:at] + bytes([coded[at] ^ 1]) + coded[at + 1 :]):
            with pytest.raises(FormatError):
                text_codec.decompress_stream(io.BytesIO(damaged), sink := io.BytesIO())
            assert sink.getvalue() == text[: 1000 * number]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (fields.varint(1 << 40), "limit"),
        (fields.varint(9 << 5 | 17) + b"\x18", "limit"),
        (fields.varint(9 << 5 | 17) + b"\3\1a" + bytes(4), "more than it may"),
        (fields.varint(9 << 5 | 17) + b"\x84" + bytes(64) + b"\1a" + bytes(4), "repeats a byte"),
        (fields.varint(1024 << 5 | 7) + b"\1\1\x80\x08\1", "do not fit"),
        (fields.varint(1024 << 5 | 7) + b"\1\0\x80\x08\1" + bytes(4), "before the text"),
    ],
)
def test_a_false_claim_is_refused(text_codec, body, message):
    with pytest.raises(FormatError, match=message):
        text_codec.decompress(Header(BY_NAME["mixed"], text_codec.model.id).pack() + body)


def test_joined_files_decode_as_one_whatever_made_them(text_codec, shipped):
    parts = [
        text_codec.compress(b"one ", coder="range"),
        text_codec.compress(b""),
        text_codec.compress(b"two ", best=True),
    ]
    assert text_codec.decompress(b"".join(parts)) == b"one two "
    assert fewbits.decompress(b"".join(parts) + shipped.compress(b"three")) == b"one two three"
    with pytest.raises(FormatError, match="other data follows"):
        fewbits.decompress(parts[0] + b"junk")
