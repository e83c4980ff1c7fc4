"""Predictors in integers, which give the same frequencies on every machine."""
