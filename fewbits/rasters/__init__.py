"""Image files with their samples as they are stored: any depth, palettes, pages and metadata."""
