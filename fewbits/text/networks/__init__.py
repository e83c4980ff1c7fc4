"""Networks over bytes, in floating point, as they are trained."""
