"""Exact images: an autoregressive model of the samples, feeding a range coder."""
