import itertools

import numpy as np
import pytest

from fewbits.coding import prefix
from fewbits.coding.coders import HUFFMAN, MAX_BYTES_PER_SYMBOL, RANGE, SHANNON, code, running
from fewbits.coding.stream import Streams
from fewbits.evaluation.information import entropy
from fewbits.kernels.jit import kernel

each_coder = pytest.mark.parametrize(
    "coder", [RANGE, HUFFMAN, SHANNON], ids=["range", "huffman", "shannon"]
)


@kernel
def _walk(coder, stream, cumulative, symbols, work):
    for i in range(len(symbols)):
        symbols[i] = code(coder, stream, cumulative, symbols[i], work)


def walk(coder, streams, frequencies, symbols):
    symbols, work = np.array(symbols, np.int64), prefix.workspace(len(frequencies))
    with running(coder, streams):
        _walk(coder, streams.stream(), np.cumsum([0, *frequencies]), symbols, work)
    return symbols.tolist(), work[0, : len(frequencies)]


def round_trip(coder, frequencies, symbols):
    streams = Streams.for_writing([MAX_BYTES_PER_SYMBOL * len(symbols) + 8])
    walk(coder, streams, frequencies, symbols)
    (payload,) = streams.payloads()
    reader = Streams.for_reading([payload])
    assert walk(coder, reader, frequencies, [0] * len(symbols))[0] == list(symbols)
    reader.refuse_overrun()
    return payload


def lengths(coder, frequencies):
    return walk(coder, Streams.for_writing([0]), frequencies, [0])[1]


def distributions(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        shares = rng.dirichlet(np.full(rng.integers(2, 257), rng.choice([0.02, 0.3, 5])))
        yield rng, (shares * 2 ** rng.integers(4, 31)).astype(np.int64) + 1


@each_coder
def test_random_messages_round_trip(coder):
    for rng, frequencies in distributions(100):
        round_trip(coder, frequencies, rng.integers(len(frequencies), size=rng.integers(200)))


@each_coder
@pytest.mark.parametrize("frequencies", [(1, 1, 1), (5, 2, 1), (1, 2**32 - 3, 1)])
def test_every_message_of_up_to_six_symbols_over_three_letters(coder, frequencies):
    for size in range(7):
        for message in itertools.product(range(3), repeat=size):
            round_trip(coder, frequencies, message)


@each_coder
def test_ties_one_hot_and_the_deepest_tree(coder):
    fibonacci = [1, 1]
    while sum(fibonacci) < 2**31:
        fibonacci.append(sum(fibonacci[-2:]))
    for frequencies in ([7] * 256, [2**32 - 256] + [1] * 255, fibonacci, [3]):
        round_trip(coder, frequencies, [*range(len(frequencies)), 0, 0, 0])


def test_a_carry_runs_through_many_bytes():
    # Always taking the middle third straddles ½, until the last symbol tips it over.
    assert round_trip(RANGE, (1, 1, 1), [1] * 28 + [2]).startswith(b"\x80\0\0\0\0")


def test_prefix_codes_meet_kraft_and_the_source_coding_theorem():
    for _, frequencies in distributions(200):
        p = frequencies / frequencies.sum()
        huffman, shannon = lengths(HUFFMAN, frequencies), lengths(SHANNON, frequencies)
        assert (2.0**-huffman).sum() == 1 and (2.0**-shannon).sum() <= 1
        assert (shannon == np.ceil(-np.log2(p))).all()
        assert entropy(p) - 1e-9 <= p @ huffman <= p @ shannon + 1e-9
        assert p @ huffman < entropy(p) + 1


def test_prefix_codes_write_their_canonical_words():
    assert round_trip(HUFFMAN, (5, 2, 1), [0, 1, 2, 0]) == bytes([0b0_10_11_0_00])
    assert round_trip(SHANNON, (5, 2, 1), [0, 1, 2, 0]) == bytes([0b0_10_110_0_0])


@each_coder
def test_a_length_can_be_had_without_writing(coder):
    for rng, frequencies in distributions(10):
        symbols, counter = rng.integers(len(frequencies), size=99), Streams.for_writing([0])
        walk(coder, counter, frequencies, symbols)
        assert counter.lengths()[0] == len(round_trip(coder, frequencies, symbols))


def test_the_range_coder_is_as_tight_as_constriction():
    stream = pytest.importorskip("constriction").stream
    for rng, frequencies in distributions(20):
        p = frequencies / frequencies.sum()
        symbols = rng.choice(len(p), 5000, p=p).astype(np.int32)
        theirs = stream.queue.RangeEncoder()
        theirs.encode(symbols, stream.model.Categorical(p, perfect=False))
        size = len(round_trip(RANGE, frequencies, symbols))
        assert -1 <= size + np.log2(p[symbols]).sum() / 8 <= 2
        assert abs(size - theirs.num_bits() / 8) <= 8  # It writes whole 32-bit words.
