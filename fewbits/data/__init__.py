"""Data sets: finding their files, and dealing them into parts."""
