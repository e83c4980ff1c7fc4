"""The training loop, which knows no network."""
