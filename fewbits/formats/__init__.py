"""What all methods share: their table, the header, the codec's interface and the store."""
