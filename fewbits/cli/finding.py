"""Which model a command uses."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fewbits.errors import ModelError

if TYPE_CHECKING:
    from fewbits.formats.codec import Codec
    from fewbits.formats.header import Header


def load_model(model: str | None, kind: str = "") -> Codec:
    """The one that was named; else FEWBITS_MODEL, unless a flag needs another `kind`; else the
    built-in one."""
    from fewbits import api, builtin
    from fewbits.formats.codec import codec_for

    if model:
        return api.load(model)
    if usual := os.environ.get("FEWBITS_MODEL"):
        codec = api.load(usual)
        if kind in ("", codec.model.kind):
            return codec
    return codec_for(builtin.of_kind(kind or "text"))


def codec_finder(model: str | None) -> Callable[[str, Header], Codec]:
    """For decoding: gives the codec for a header in the file of this name."""
    from fewbits import api, builtin
    from fewbits.formats import store
    from fewbits.formats.codec import codec_for

    given = load_model(model) if model else None
    known = functools.lru_cache(4)(api.codec_for_header)

    def find(name: str, header: Header) -> Codec:
        if header.model:
            return known(header)
        shipped = builtin.find(header.model_id)  # It may have made one of several joined files.
        if given and not (shipped and shipped.kind == given.model.kind):
            return given
        try:
            return known(header)
        except ModelError:
            if near := store.beside(Path(name), header.model_id):
                return codec_for(near)
            if (usual := load_model(None)).model.id == header.model_id:
                return usual
            raise

    return find
