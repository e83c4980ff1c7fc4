"""A model that is ready to write and read files, by any method that it supports."""

import io
import pkgutil
from collections.abc import Callable

from fewbits.errors import FewbitsError, ModelError
from fewbits.formats import methods, store
from fewbits.formats.coding import Job, Options, Summary, coding_of
from fewbits.formats.header import Header
from fewbits.formats.methods import METHODS, Method, as_option
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import Progress, quietly
from fewbits.system.transfer import Sink, Source


def supported_by(model: ModelFile) -> list[Method]:
    return [
        method for method in METHODS if model.portable and method.suits(model.kind, model.tensors)
    ]


def codec_for(model: ModelFile, keep_model: bool = True) -> Codec:
    if model.kind not in methods.KINDS:
        raise ModelError(f"the model's kind is {model.kind!r}, which is unknown; upgrade fewbits")
    if not model.portable:
        raise ModelError(
            "this model is not portable: its probabilities come from a float network, which gives "
            "others on another machine, so its files would not open there. It serves to test an "
            "idea in the pipeline; to compress, train an lstm or a gru, or for images the context "
            "or the factorised prior"
        )
    if not any(method.needs for method in supported_by(model)):
        raise ModelError(
            "this is a network before its export; use the model.safetensors that lies beside it"
        )
    kind: type[Codec] = pkgutil.resolve_name(methods.KINDS[model.kind].codec)
    return kind(model, keep_model)


class Codec:
    """Each kind of model has a subclass, which adds the conveniences of docs/api.md."""

    def __init__(self, model: ModelFile, keep_model: bool = True) -> None:
        """Without `keep_model`, compressing stores no copy of the model: for throwaway streams."""
        self.model, self._keep_model = model, keep_model

    @property
    def id(self) -> str:
        return self.model.id.hex()

    def choose(self, options: Options) -> Method:
        """The method that these options ask for, if this model can follow them all."""
        known = {flag: _look_up(methods.FLAGS, flag, "flag") for flag in options.flags}
        asked = {as_option(f): each for f, each in known.items() if options.flags[f]}
        if options.coder is not None:
            asked.pop("--fast", None)  # In 0.1.0 it only stood for a coder.
            asked["--coder"] = _look_up(methods.CODERS, options.coder, "coder")
        if len(set(asked.values())) > 1:
            raise FewbitsError(f"{' and '.join(asked)} exclude each other; give one of them")
        usual = (each for each in supported_by(self.model) if methods.DEFAULT in each.chosen_by)
        method = next(iter(asked.values()), None) or next(usual, None)
        if method is None:
            raise ModelError("the model lacks a part that the default method needs; train it again")
        for other in METHODS:
            given = (name for name in other.takes if getattr(options, name) is not None)
            asked |= {as_option(name): other for name in given if name not in method.takes}
        for option, other in asked.items():
            if other.kind.name != self.model.kind:
                if other != method and (
                    chosen := [n for n, each in asked.items() if each == method]
                ):
                    raise FewbitsError(
                        f"{chosen[0]} and {option} exclude each other; give one of them"
                    )
                flags = (as_option(f) for f, each in methods.FLAGS.items() if each == other)
                cure = "".join(
                    f"give {flag} and no other model, or " for flag in flags if flag != option
                )
                raise FewbitsError(
                    f"{option} needs a model for {other.kind.data}; {cure}leave it out"
                )
            if other != method:
                raise FewbitsError(f"the method {method.name} takes no {option}; leave it out")
        self._require(method)
        return method

    def encode(
        self, source: Source, sink: Sink, options: Options, progress: Progress = quietly
    ) -> Summary:
        header = self.header_for(options)
        return coding_of(header.method).encode(
            Job(self.model, header, source, progress), sink, options
        )

    def decode(
        self,
        header: Header,
        source: Source,
        sink: Sink | None,
        name: str = "",
        progress: Progress = quietly,
    ) -> Summary:
        """For a source whose header has been read. With no sink, it only checks."""
        self.check(header)
        return coding_of(header.method).decode(
            Job(self.model, header, source, progress), sink, name
        )

    def generate(
        self,
        prime: bytes = b"",
        length: int = 500,
        temperature: float = 0.8,
        seed: int | None = None,
    ) -> bytes:
        raise FewbitsError("only a text model can generate text; give one")

    def check(self, header: Header) -> None:
        kind = header.method.kind.name
        if header.model_id != self.model.id or kind != self.model.kind:
            raise ModelError(
                f"it needs the {kind} model {header.model_id.hex()}, not the "
                f"{self.model.kind} model {self.id}; give that one, or none to use the stored copy"
            )
        self._require(header.method)

    def header_for(self, options: Options) -> Header:
        """Nothing is compressed until the store has the model."""
        method = self.choose(options)
        self._secure_model()
        return Header(method, self.model.id, self.model.data if options.embed_model else b"")

    def _secure_model(self) -> None:
        if self._keep_model:
            store.keep(self.model)

    def _require(self, method: Method) -> None:
        if method not in supported_by(self.model):
            raise ModelError(f"the model has no part for the method {method.name}; use another")

    def encode_bytes(self, data: bytes, options: Options) -> bytes:
        self.encode(io.BytesIO(data), out := io.BytesIO(), options)
        return out.getvalue()

    def decompress(self, data: bytes, format: str = "") -> bytes:
        """The original bytes, or a picture as an image file: png, tiff, webp, jpg or bmp. With
        no format it is a PNG, unless an exact image needs another."""
        source, out = io.BytesIO(data), io.BytesIO()
        decode_joined(lambda _: self, Header.read(source), source, out, format and f"_.{format}")
        return out.getvalue()


def decode_joined(
    find: Callable[[Header], Codec],
    first: Header,
    source: Source,
    sink: Sink | None,
    name: str = "",
    progress: Progress = quietly,
) -> Summary:
    """Decodes a file whose header has been read, and any that were joined to it."""
    summary = find(first).decode(first, source, sink, name, progress)
    while header := Header.read_next(source):
        more = find(header).decode(header, source, sink, name, progress)
        summary = summary._replace(amount=summary.amount + more.amount)
    return summary


def _look_up(table: dict[str, Method], name: str, what: str) -> Method:
    if name not in table:
        raise FewbitsError(f"the {what} {name!r} is unknown; use one of {', '.join(table)}")
    return table[name]
