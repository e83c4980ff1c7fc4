"""The fixed-point formats of the twins' tables."""

from fewbits.image.networks.layout import LOG_SCALES, ONE

MAGNITUDE_BITS, INVERSE_BITS = 12, 16  # fractional bits of magnitudes' weights, and of 1 / scale
SCALE_SHIFT = 4  # log scales share a table entry in runs of 16
SCALES = ((LOG_SCALES[1] - LOG_SCALES[0]) * ONE) >> SCALE_SHIFT
TAIL_SHIFT, TAILS, SHARE_BITS = 5, 256, 16  # the table of shares has logits from −8 to 8
TOTAL_BITS = 24
REACH = 511  # values that are coded directly, nearest the mean first; the rest escape
MASS = (1 << TOTAL_BITS) - REACH - 1  # each of them, and the escape, gets 1 on top
LATENT_BITS = 24  # an escaped value is sent in this many bits
MAX_LATENT = (1 << (LATENT_BITS - 1)) - 1
