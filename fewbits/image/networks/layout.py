"""What a float prior and its exact twin must agree on."""

BITS = 9  # fractional bits of the twin's features, means and log scales
ONE = 1 << BITS
LOG_SCALES = -4, 5
CDF_SIZE, CDF_UNIT = 4096, 64  # the distribution function is sampled from −32 to 32 scales
MAX_VALUE, MAX_SIZE = 63, 255  # of a neighbour: at unit scale, and as it is


def neighbours(radius: int) -> list[tuple[int, int]]:
    """Offsets (down, right) of the earlier positions that the context prior reads."""
    square = [(y, x) for y in range(-radius, 1) for x in range(-radius, radius + 1)]
    return [(y, x) for y, x in square if (y, x) < (0, 0) and y * y + x * x <= radius**2 + 1]


def group_bounds(channels: int) -> list[int]:
    """Where the groups of channels begin and end. The first ones tell most about the rest."""
    return [start for start in (0, 1, 4, 12, 32) if start < channels] + [channels]
