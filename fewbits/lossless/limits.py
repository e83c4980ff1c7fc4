"""What params.yaml may ask for, and so what a lossless model may claim."""

MAX_LAYERS, MAX_HIDDEN, HIDDEN_STEP = 4, 256, 16
MAX_ERROR = 32767
