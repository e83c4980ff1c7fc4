import io

import numpy as np
import pytest
import torch

import fewbits
from fewbits import FewbitsError, FormatError
from fewbits.base.modelfile import ModelFile
from fewbits.formats import container
from fewbits.text import blocks, exact, messages
from fewbits.text import codec as codec_module
from fewbits.text.codec import TextCodec
from fewbits.text.export import export
from fewbits.text.model import TextModel
from fewbits.text.network import CharRNN
from tests.samples import GOLDEN, PLAYS, PROSE, noise

each_method = pytest.mark.parametrize("coder", [None, "range", "huffman", "shannon"])
AWKWARD = [bytes(range(256)) * 2, b"a\r\nb\r\n" * 9, "\ufeffé".encode(), "ab€".encode()[:-1]]


@each_method
def test_every_length_to_300_and_around_each_change_of_lanes(text_codec, coder):
    edges = [edge + step for edge in (1 << 13, 1 << 16) for step in (-1, 0, 1, 3)]
    for size in [*range(301), *edges]:
        text = PLAYS[5000 : 5000 + size]
        assert text_codec.decompress(text_codec.compress(text, coder=coder)) == text


@each_method
def test_lengths_around_each_block_boundary(text_codec, coder, monkeypatch):
    for name in ("_MIXED_BLOCKS", "_PLAIN_BLOCKS"):
        monkeypatch.setattr(codec_module, name, (64, 16))
    for size in (edge + step for edge in (32, 64, 128, 160, 256) for step in (-1, 0, 1)):
        _, source = text_codec.open(coded := text_codec.compress(PLAYS[:size], coder=coder))
        assert max(block.size for block in blocks.read_blocks(source)) <= 64
        assert text_codec.decompress(coded) == PLAYS[:size]


@each_method
def test_any_bytes_round_trip_even_where_they_grow(text_codec, coder):
    for text in [*AWKWARD, noise(500), bytes(5000)]:
        payload = text_codec.model.encode(text, coder or "mixed")
        assert text_codec.model.decode(payload, len(text), coder or "mixed") == text
        assert text_codec.model.length(text, coder or "mixed") == len(payload)


@each_method
def test_a_small_text_costs_at_most_24_bytes_and_noise_is_stored(text_codec, coder):
    payload = text_codec.model.encode(PLAYS[:10000], coder or "mixed")
    assert len(text_codec.compress(PLAYS[:10000], coder=coder)) <= len(payload) + 24
    assert text_codec.compress(noise(5000), coder=coder)[15:-4] == noise(5000)


def test_the_range_coder_reaches_the_information_content(text_codec):
    ideal = text_codec.model.information(PLAYS[:20000]).sum() / 8
    sizes = [text_codec.model.length(PLAYS[:20000], m) for m in ("range", "huffman", "shannon")]
    assert ideal - 1 <= sizes[0] <= ideal + 2 < sizes[1] < sizes[2] < ideal + 20000 / 8


def test_mixed_mode_learns_what_the_network_cannot_read(text_codec):
    assert len(text_codec.compress(PROSE)) < 0.6 * len(text_codec.compress(PROSE, fast=True))
    assert len(text_codec.compress(noise(2000) * 10)) < 2400


def test_a_symbol_of_probability_1e_minus_30(text_codec):
    file = text_codec.file
    bias = np.where(np.arange(256) == 7, -70 * exact.ONE, file.tensors["output.bias"])
    model = TextModel(ModelFile.build("text", file.config, file.tensors | {"output.bias": bias}))
    for method in ("mixed", "range", "huffman", "shannon"):
        assert model.decode(model.encode(b"a\7\7b", method), 4, method) == b"a\7\7b"


@pytest.mark.parametrize(("cell", "layers"), [("lstm", 1), ("lstm", 3), ("gru", 1), ("gru", 2)])
@torch.no_grad()
def test_the_integer_network_follows_the_float_one(cell, layers):
    torch.manual_seed(0)
    network, text = CharRNN(cell, layers, hidden=37, embedding=9), PLAYS[:1000]
    network.output.weight *= 8  # Without confident predictions, any two networks would agree.
    tokens = torch.tensor(list(b"\n" + text))[:, None]
    logits = network(tokens[:-1])[0].log_softmax(-1)
    expected = -logits.gather(2, tokens[1:, None]).flatten().numpy() / np.log(2)
    found = TextModel(export(network.config, network.arrays(), b"")).information(text)
    assert expected.std() > 0.5
    assert np.abs(found - expected).mean() < 0.03


@pytest.mark.parametrize("coder", [None, "range"])
def test_the_bytes_do_not_depend_on_the_threads(text_codec, coder, monkeypatch):
    monkeypatch.setattr(codec_module, "_MIXED_BLOCKS", (20000, 1000))
    outputs = set()
    for threads in "125":
        monkeypatch.setenv("FEWBITS_THREADS", threads)
        outputs.add(text_codec.compress(PLAYS[:140000], coder=coder))
    assert len(outputs) == 1


def test_only_checked_blocks_reach_the_sink(text_codec):
    coded, sink = bytearray(text_codec.compress(PLAYS[:140000], fast=True)), io.BytesIO()
    coded[-500] ^= 1
    with pytest.raises(FormatError):
        text_codec.decompress_stream(io.BytesIO(coded), sink)
    assert sink.getvalue() == PLAYS[:70000]


@pytest.mark.parametrize(("size", "message"), [(1 << 40, "limit"), (1 << 23, "can hold")])
def test_a_false_size_is_refused_before_decoding(text_codec, size, message):
    body = container.varint(size << 2 | 1) + container.sized(b"ab") + bytes(4)
    with pytest.raises(FormatError, match=message):
        text_codec.decompress(container.Header("mixed", text_codec.file.id).pack() + body)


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
    TextCodec(text_codec.file, keep_model=False).compress(b"throwaway")
    assert not store.exists()
    assert fewbits.decompress(text_codec.compress(b"kept")) == b"kept"
    (copy,) = store.iterdir()
    copy.write_bytes(b"damaged")
    text_codec.compress_messages([b"mends it"])
    assert copy.read_bytes() == text_codec.file.data and copy.stat().st_mode & 0o077 == 0
