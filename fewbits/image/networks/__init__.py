"""The β-VAE in floating point, as it is trained."""
