"""Images: float networks, their exact twins, and the codec, with the steps that make a model."""
