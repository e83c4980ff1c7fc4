"""What params.yaml may ask for, and so what an image model may claim."""

MAX_CHANNELS, MAX_WIDTH, MAX_RADIUS = 192, 512, 3
DEFAULT_EFFORT, MAX_EFFORT = 1, 3
DEFAULT_LOSS = "mse"
