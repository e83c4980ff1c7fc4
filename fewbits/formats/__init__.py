"""What the text and image codecs share: the container, and the store of models."""
