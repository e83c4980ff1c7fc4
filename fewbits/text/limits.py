"""What params.yaml may ask for, and so what a text model may claim."""

GATES = {"lstm": 4, "gru": 3}
MAX_LAYERS, MAX_HIDDEN = 8, 2048
MAX_WEIGHTS = 67_000_000  # As float32, they must fit the 256 MiB of a model file.
