"""Joins a predictor to a coder, and lays the result out in files and frames."""
