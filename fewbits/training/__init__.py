"""One training loop, and what text and images each add to it."""
