"""Pages of one size and kind. A file is a list of these."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from fewbits.errors import FewbitsError
from fewbits.pictures.picture import MAX_PIXELS, check_size
from fewbits.rasters.chunks import Chunks

MAX_STACKS = 4096


@dataclasses.dataclass(frozen=True, eq=False)
class Stack:
    samples: (
        np.ndarray
    )  # uint8, uint16 or int16 [pages, height, width, 1 to 4]; 2 and 4 end in alpha
    top: int  # the highest value that its depth allows, counted from the lowest
    chunks: Sequence[Chunks] = ()  # each page's metadata, unless none has any
    palette: np.ndarray | None = None  # uint8 or uint16 [colours, 3 or 4], which the samples index
    inverted: bool = False  # whether 0 is white

    @property
    def bits(self) -> int:
        return self.top.bit_length()

    @property
    def signed(self) -> bool:
        return bool(self.samples.dtype == np.int16)

    @property
    def pixels(self) -> int:
        return int(self.samples[..., 0].size)

    def chunks_of(self, page: int) -> Chunks:
        return self.chunks[page] if self.chunks else ()

    def colours(self) -> np.ndarray:
        """The samples, or their palette's entries."""
        if self.palette is None:
            return self.samples
        return self.palette.take(self.samples[..., 0], 0, mode="clip")


def sample_type(top: int, signed: bool = False) -> type:
    return np.int16 if signed else np.uint8 if top < 256 else np.uint16


def page(
    samples: np.ndarray, top: int, chunks: Chunks = (), palette: np.ndarray | None = None
) -> Stack:
    """From [height, width] or [height, width, channels], of any integer type."""
    samples = np.atleast_3d(samples).astype(sample_type(top, samples.dtype.kind == "i"), copy=False)
    if samples.shape[2] > 4:
        raise FewbitsError("it has a channel besides colour and alpha")
    return Stack(samples[None], top, [chunks], palette)


def check_shapes(shapes: Sequence[Sequence[int]]) -> None:
    """Each begins with pages, height and width."""
    for shape in shapes:
        check_size(*shape[:3])
    if (
        sum(count * max(height, 8) * max(width, 8) for count, height, width, *_ in shapes)
        > MAX_PIXELS
    ):
        raise FewbitsError(f"its pages together are past the limit of {MAX_PIXELS:,} pixels")


def joined(pages: Iterable[Stack]) -> list[Stack]:
    """Like neighbours become one stack, so that each is coded with what the last ones taught."""

    def kind(each: Stack) -> object:
        palette = None if each.palette is None else each.palette.tolist()
        return each.samples.shape[1:], each.samples.dtype, each.top, each.inverted, palette

    stacks = []
    for _, group in itertools.groupby(pages, kind):
        first, *others = alike = list(group)
        samples = np.concatenate([each.samples for each in alike]) if others else first.samples
        chunks = [each.chunks_of(n) for each in alike for n in range(len(each.samples))]
        stacks.append(dataclasses.replace(first, samples=samples, chunks=chunks))
    if len(stacks) > MAX_STACKS:
        raise FewbitsError(f"its pages change their size or kind over {MAX_STACKS:,} times")
    return stacks


def packed_rows(samples: np.ndarray, bits: int, order: str = ">") -> np.ndarray:
    """As uint8 [height, bytes], with the highest bits first, and each row filled to whole bytes."""
    rows = samples.reshape(len(samples), -1)
    if bits % 8 == 0:
        return np.ascontiguousarray(rows.astype(f"{order}u{bits // 8}")).view(np.uint8)
    planes = [((rows >> bit) & 1).astype(np.uint8) for bit in reversed(range(bits))]
    return np.packbits(np.stack(planes, 2).reshape(len(rows), -1), 1)
