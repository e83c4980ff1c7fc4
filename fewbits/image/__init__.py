"""The image codec: a β-VAE, its exact integer prior, and pictures as people have them."""
