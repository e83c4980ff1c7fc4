"""The Python interface of a text model."""

import functools
from collections.abc import Iterable, Sequence

from fewbits.formats.codec import Codec, decode_joined
from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.system.transfer import Sink, Source
from fewbits.text.codec import messages
from fewbits.text.exact import network
from fewbits.text.sampling import sample


class TextCodec(Codec):
    def compress(
        self, data: bytes, *, coder: str | None = None, embed_model: bool = False, **flags: bool
    ) -> bytes:
        """By the default method, unless a `coder` or a flag such as `fast` asks for another."""
        return self.encode_bytes(data, Options(flags, coder, embed_model))

    def compress_stream(
        self,
        source: Source,
        sink: Sink,
        *,
        coder: str | None = None,
        embed_model: bool = False,
        **flags: bool,
    ) -> None:
        """Like `compress`, in bounded memory."""
        self.encode(source, sink, Options(flags, coder, embed_model))

    def decompress_stream(self, source: Source, sink: Sink) -> None:
        """Writes each piece once it has passed its check."""
        decode_joined(lambda _: self, Header.read(source), source, sink)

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
        feed = functools.partial(network.logits_after, network.start(self.model, 1))
        return sample(feed, prime, length, temperature, seed)
