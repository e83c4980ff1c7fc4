"""The image codec: a β-VAE, its exact integer prior, and the body of a file."""
