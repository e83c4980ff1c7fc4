"""Reading pictures and data sets, and splitting them."""
