"""Image files as people have them: reading, writing and comparing. No model is involved."""
