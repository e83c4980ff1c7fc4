"""Working with a DVC project: making one, sweeping it, and comparing its runs."""
