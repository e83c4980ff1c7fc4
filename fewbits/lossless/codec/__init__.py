"""Files of exact images."""
