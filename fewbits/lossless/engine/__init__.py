"""Predicts and codes the samples of one tile. All of it is part of the format."""
