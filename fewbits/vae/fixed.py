"""The constants and layout on which the float prior and its integer form agree."""

BITS = 9  # fractional bits of features, means and log scales
ONE = 1 << BITS
MAGNITUDE_BITS = 12
LOG_SCALES = -4, 5
SCALE_SHIFT = 4  # log scales share a table entry in runs of 16
SCALES = (LOG_SCALES[1] - LOG_SCALES[0]) * ONE >> SCALE_SHIFT
CDF_SIZE, CDF_UNIT = 4096, 64  # the table covers −32 to 32 scales
TOTAL_BITS = 24
REACH = 511  # values that are coded directly, nearest the mean first; the rest escape
MASS = (1 << TOTAL_BITS) - REACH - 1  # each of them, and the escape, gets 1 on top
LATENT_BITS = 24  # an escaped value is sent in this many bits
MAX_CHANNELS, MAX_WIDTH, MAX_RADIUS = 192, 512, 3


def neighbours(radius: int) -> list[tuple[int, int]]:
    """Offsets (down, right) of the earlier positions that the context prior reads."""
    square = [(y, x) for y in range(-radius, 1) for x in range(-radius, radius + 1)]
    return [(y, x) for y, x in square if (y, x) < (0, 0) and y * y + x * x <= radius**2 + 1]


def group_bounds(channels: int) -> list[int]:
    """Where the groups of channels begin and end. The first ones tell most about the rest."""
    return [start for start in (0, 1, 4, 12, 32) if start < channels] + [channels]
