"""`fewbits bench`: a model against the classical codecs, on a user's files, with speeds."""
