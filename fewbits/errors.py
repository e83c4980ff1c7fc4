"""The failures that a user can cause and cure. Each message names both."""


class FewbitsError(Exception):
    """Bad input or bad settings."""


class FormatError(FewbitsError):
    """Compressed data that is cut, altered or not ours."""

    @classmethod
    def damaged(cls, reason: str) -> FormatError:
        return cls(f"the data is damaged ({reason}); restore it from a backup")


class ModelError(FewbitsError):
    """A model that is missing, damaged or not the one needed."""
