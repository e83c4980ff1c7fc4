"""What a float network and its exact twin must agree on."""

from typing import NamedTuple

BITS = 9  # fractional bits of the twin's features, means and log scales
ONE = 1 << BITS
LOG_SCALES = -4, 5
CDF_SIZE, CDF_UNIT = 4096, 64  # the distribution function is sampled from −32 to 32 scales
MAX_VALUE, MAX_SIZE = 63, 255  # of a neighbour: at unit scale, and as it is
USUAL_TAILS = -1.5  # the logit of the wide curve's share, before the network adds to it
MAX_ACTIVATION = 64
ENCODER_GATES, DECODER_GATES, FILTER_SHARE = 6, 3, 0.3
BENT_CHANNELS, BEND_SPACINGS, MAX_BEND = 16, (1, 3), 1.5
BEND_OFFSETS = tuple((y, x) for y in range(-2, 1) for x in range(-2, 3) if (y, x) < (0, 0))
BEND_REACH = 2 * BEND_SPACINGS[-1]


def neighbours(radius: int) -> list[tuple[int, int]]:
    """Offsets (down, right) of the earlier positions that the context prior reads."""
    square = [(y, x) for y in range(-radius, 1) for x in range(-radius, radius + 1)]
    return [(y, x) for y, x in square if (y, x) < (0, 0) and y * y + x * x <= radius**2 + 1]


class PriorLayout(NamedTuple):
    starts: tuple[int, ...]  # of the groups of channels. The first ones tell most about the rest.
    stacked: bool

    @property
    def outputs(self) -> int:
        """For each latent."""
        return 3 if self.stacked else 2

    def bounds(self, channels: int) -> list[int]:
        return [start for start in self.starts if start < channels] + [channels]

    def nearest(self, radius: int) -> list[tuple[int, int]]:
        """The neighbours whose latents are read."""
        return neighbours(1 if self.stacked else radius)

    def summary(self, width: int) -> int:
        """The values that a position leaves for later ones."""
        return width // 2 * self.stacked

    def trunk_inputs(self, channels: int, width: int, radius: int) -> int:
        return len(neighbours(radius)) * (self.summary(width) or 2 * channels + 1)


CONTEXT = PriorLayout((0, 1, 4, 12, 32), stacked=False)
STACKED = PriorLayout((0, 1, 2, 4, 7, 12, 20, 32, 56), stacked=True)
