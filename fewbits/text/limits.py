"""What params.yaml may ask for, and so what a text model may claim."""

GATES = {"lstm": 4, "gru": 3}  # the cells that have exact twins
MAX_LAYERS, MAX_HIDDEN = 8, 2048
