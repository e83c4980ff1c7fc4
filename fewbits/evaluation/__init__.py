"""Measuring: our codecs and the classical ones, always from bytes that were decoded."""
