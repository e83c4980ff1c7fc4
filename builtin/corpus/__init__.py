"""The text that trains and tunes the built-in text model."""
