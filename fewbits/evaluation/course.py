"""Published figures of the course that fewbits builds on (R. Bamler, University of Tübingen)."""

# Its β-VAE's best points on the MNIST test set: estimated bits per pixel, and PSNR.
DIGITS = [
    (0.0423, 14.16),
    (0.0621, 15.69),
    (0.0961, 16.82),
    (0.1315, 18.21),
    (0.2135, 19.83),
    (0.2859, 20.27),
]
