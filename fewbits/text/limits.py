"""What params.yaml may ask for, and so what a text model may claim."""

GATES = {"lstm": 4, "gru": 3}  # the cells that have exact twins
MAX_LAYERS, MAX_HIDDEN = 8, 2048
MAX_KEPT = 1 << 21  # bytes of training text in a model
KEPT = "engine.text"  # their tensor
LADDER = "ladder"  # the built-in model's, which has one too
MAX_RUNGS = 2  # a ladder's layers


def ladder_widths(layers: int, hidden: int) -> list[int]:
    return [hidden // 2] + [hidden] * (layers - 1)
