"""Joins a transform and a prior to the coder, and lays the result out in a file."""
