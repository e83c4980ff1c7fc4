"""What the compiled loops are made of."""
