import dataclasses
import io

import numpy as np
import pytest
import torch

import fewbits
from fewbits import FewbitsError, FormatError, ModelError, weights
from fewbits.coding.stream import Streams
from fewbits.formats import fields
from fewbits.formats.coding import coding_of
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.modelfile import ModelFile
from fewbits.text import networks
from fewbits.text.codec import alone, blocks, messages
from fewbits.text.codec.api import TextCodec
from fewbits.text.codec.blockwise import writable
from fewbits.text.exact import rnn
from fewbits.text.exact.predictor import Table
from fewbits.text.networks.unrounding import unrounded
from fewbits.text.rounding import exact_twin
from tests.samples import GOLDEN, PLAYS, noise

each_method = pytest.mark.parametrize("coder", ["range", "huffman", "shannon"])
AWKWARD = [bytes(range(256)) * 2, b"a\r\nb\r\n" * 9, "\ufeffé".encode(), "ab€".encode()[:-1]]


def coding(name):
    return coding_of(BY_NAME[name])


def use_blocks(monkeypatch, name, longest, shortest):
    shorter = dataclasses.replace(coding(name), longest=longest, shortest=shortest)
    monkeypatch.setattr(BY_NAME[name].coding.replace(":", "."), shorter)


@each_method
def test_every_length_to_300_and_around_each_change_of_lanes(text_codec, coder):
    edges = [edge + step for edge in (1 << 13, 1 << 16) for step in (-1, 0, 1, 3)]
    for size in [*range(301), *edges]:
        text = PLAYS[5000 : 5000 + size]
        assert text_codec.decompress(text_codec.compress(text, coder=coder)) == text


@each_method
def test_lengths_around_each_block_boundary(text_codec, coder, monkeypatch):
    use_blocks(monkeypatch, coder, 64, 16)
    for size in (edge + step for edge in (32, 64, 128, 160, 256) for step in (-1, 0, 1)):
        Header.read(source := io.BytesIO(coded := text_codec.compress(PLAYS[:size], coder=coder)))
        assert max(block.size for block in blocks.read_blocks(source)) <= 64
        assert text_codec.decompress(coded) == PLAYS[:size]


@each_method
def test_any_bytes_round_trip_even_where_they_grow(text_codec, coder):
    for text in [*AWKWARD, noise(500), bytes(5000)]:
        payload = coding(coder).encode_payload(text_codec.model, text)
        assert coding(coder).decode_payload(text_codec.model, payload, len(text)) == text


@each_method
def test_a_small_text_costs_at_most_24_bytes_and_noise_is_stored(text_codec, coder):
    payload = coding(coder).encode_payload(text_codec.model, PLAYS[:10000])
    assert len(text_codec.compress(PLAYS[:10000], coder=coder)) <= len(payload) + 24
    assert text_codec.compress(noise(5000), coder=coder)[15:-4] == noise(5000)


def test_the_range_coder_reaches_the_information_content(text_codec):
    ideal = alone.information(text_codec.model, PLAYS[:20000]).sum() / 8
    sizes = [
        len(coding(m).encode_payload(text_codec.model, PLAYS[:20000]))
        for m in ("range", "huffman", "shannon")
    ]
    assert ideal - 1 <= sizes[0] <= ideal + 2 < sizes[1] < sizes[2] < ideal + 20000 / 8


def test_a_symbol_of_probability_1e_minus_30(text_codec):
    file = text_codec.model
    bias = np.where(np.arange(256) == 7, -70 * rnn.ONE, file.tensors["output.bias"])
    model = ModelFile.build("text", file.config, file.tensors | {"output.bias": bias})
    for method in ("range", "huffman", "shannon"):
        payload = coding(method).encode_payload(model, b"a\7\7b")
        assert coding(method).decode_payload(model, payload, 4) == b"a\7\7b"
    codec, text = TextCodec(model), PLAYS[:300] + b"\7\7b"
    assert codec.decompress(codec.compress(text)) == text


@pytest.mark.parametrize(
    ("cell", "layers"),
    [("lstm", 1), ("lstm", 3), ("gru", 1), ("gru", 2), ("ladder", 1), ("ladder", 2)],
)
@torch.no_grad()
def test_the_integer_network_follows_the_float_one_and_can_be_turned_back(cell, layers):
    torch.manual_seed(0)
    config = {"cell": cell, "layers": layers, "hidden": 37, "embedding": 9}
    config |= {"hidden": 64, "embedding": 64} if cell == "ladder" else {}
    network, text = networks.build(config).eval(), PLAYS[:1000]
    for name, weight in network.named_parameters():
        if name.startswith(("output", "grams")):  # Two unsure networks would always agree.
            weight *= 8
    tokens = torch.tensor(list(b"\n" + text))[:, None]
    logits = network(tokens[:-1], None)[0].log_softmax(-1)
    expected = -logits.gather(2, tokens[1:, None]).flatten().numpy() / np.log(2)
    twin = exact_twin(ModelFile.build("text", config, weights.arrays(network)))
    found, again = alone.information(twin, text), networks.read(unrounded(twin))
    assert (again(tokens[:-1], None)[0].log_softmax(-1) - logits).abs().mean() < 0.02
    assert expected.std() > 0.5
    assert np.abs(found - expected).mean() < 0.03


def test_the_bytes_do_not_depend_on_the_threads(text_codec, monkeypatch):
    outputs = set()
    for threads in "125":
        monkeypatch.setenv("FEWBITS_THREADS", threads)
        outputs.add(text_codec.compress(PLAYS[:140000], coder="range"))
    assert len(outputs) == 1


def test_only_checked_blocks_reach_the_sink(text_codec):
    coded, sink = bytearray(text_codec.compress(PLAYS[:140000], coder="range")), io.BytesIO()
    coded[-500] ^= 1
    with pytest.raises(FormatError):
        text_codec.decompress_stream(io.BytesIO(coded), sink)
    assert sink.getvalue() == PLAYS[:70000]


@pytest.mark.parametrize(("size", "message"), [(1 << 40, "limit"), (1 << 23, "can hold")])
def test_a_false_size_is_refused_before_decoding(text_codec, size, message):
    body = fields.varint(size << 2 | 1) + fields.sized(b"ab") + bytes(4)
    with pytest.raises(FormatError, match=message):
        text_codec.decompress(Header(BY_NAME["old-mixed"], text_codec.model.id).pack() + body)


def test_messages_decode_alone_and_in_any_order(text_codec):
    texts = [*PLAYS[:9000].splitlines(), b"", noise(40), *AWKWARD]
    frames = text_codec.compress_messages(texts)
    assert text_codec.decompress_messages(frames[::-1]) == texts[::-1]
    assert text_codec.decompress_messages(frames[40:41]) == texts[40:41]
    assert text_codec.compress_messages(texts[40:41]) == frames[40:41]
    assert sum(map(len, frames)) < 0.8 * sum(map(len, texts))
    assert text_codec.compress_messages([]) == text_codec.decompress_messages([]) == []


def test_a_frame_catches_damage_and_the_wrong_model(text_codec):
    other = fewbits.load(GOLDEN / "gru.safetensors")
    for frame in text_codec.compress_messages([b"What is the matter, my lord?", noise(9)]):
        for bad in (b"", frame[:5], frame[:5] + bytes([frame[5] ^ 4]) + frame[6:]):
            with pytest.raises(FormatError, match="frame 1"):
                text_codec.decompress_messages([frame, bad])
        with pytest.raises(FormatError, match="another model"):
            other.decompress_messages([frame])
    with pytest.raises(FewbitsError, match="at most"):
        text_codec.compress_messages([bytes(messages.MAX_SIZE + 1)])


def test_joined_frames_are_refused(text_codec):
    texts = [*PLAYS[:3000].splitlines(), b"", noise(9)]
    frames = text_codec.compress_messages(texts)
    for frame in frames:
        for more in (frames[9], b"\0"):
            with pytest.raises(FormatError, match="frame 0"):
                text_codec.decompress_messages([frame + more])


def test_a_message_may_be_any_buffer(text_codec):
    wide = np.frombuffer(PLAYS[:400], np.uint32)
    assert text_codec.decompress_messages(text_codec.compress_messages([wide])) == [PLAYS[:400]]


def test_generating_follows_the_prime_the_seed_and_the_temperature(text_codec):
    first, again, other = (text_codec.generate(b"KING", 60, 1.0, seed) for seed in (1, 1, 2))
    assert first == again != other and first.startswith(b"KING") and len(first) == 64
    assert text_codec.generate(b"", 30, 0, seed=1) == text_codec.generate(b"", 30, 0, seed=2)


def test_compressing_keeps_the_model_unless_told_not_to(text_codec, store):
    TextCodec(text_codec.model, keep_model=False).compress(b"throwaway")
    assert not store.exists()
    assert fewbits.decompress(text_codec.compress(b"kept")) == b"kept"
    (copy,) = store.iterdir()
    copy.write_bytes(b"damaged")
    text_codec.compress_messages([b"mends it"])
    assert copy.read_bytes() == text_codec.model.data and copy.stat().st_mode & 0o077 == 0


def test_the_walk_takes_a_predictor_with_no_network():
    text, bounds, table = PLAYS[:3000], np.array([0, 3000]), Table(np.ones((1, 256), np.int32))
    alone.code_lanes(table, writable(text), bounds, streams := Streams.for_symbols([3000], 2))
    decoded = np.zeros(3000, np.uint8)
    alone.code_lanes(table, decoded, bounds, Streams.for_reading(streams.payloads()))
    assert decoded.tobytes() == text and 3000 <= streams.lengths()[0] <= 3001


def test_a_part_is_read_only_by_the_methods_that_need_it(text_codec):
    tensors = text_codec.model.tensors | {"engine.best.sets": np.zeros(1, np.int16)}
    codec = TextCodec(ModelFile.build("text", text_codec.model.config, tensors))
    assert codec.decompress(codec.compress(PLAYS[:99])) == PLAYS[:99]
    with pytest.raises(ModelError, match=r"engine\.best\.sets"):
        codec.compress(PLAYS[:99], best=True)


def test_a_coder_overrides_a_flag_and_unknown_ones_are_named(text_codec):
    assert text_codec.compress(b"a", fast=True, coder="huffman")[5] == BY_NAME["huffman"].number
    for options in ({"coder": "morse"}, {"morse": True}):
        with pytest.raises(FewbitsError, match="'morse' is unknown"):
            text_codec.compress(b"a", **options)
