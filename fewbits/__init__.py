"""Learned compression for text and images. See docs/api.md."""

from typing import TYPE_CHECKING, Any

from fewbits.errors import FewbitsError, FormatError, ModelError

if TYPE_CHECKING:
    from fewbits.api import decompress, load

__all__ = ["FewbitsError", "FormatError", "ModelError", "decompress", "load"]


def __getattr__(name: str) -> Any:
    """Loads the API on first use, which keeps `fewbits --help` and the stages quick to start."""
    if name not in __all__:
        raise AttributeError(f"module 'fewbits' has no attribute {name!r}")
    from fewbits import api

    return getattr(api, name)
