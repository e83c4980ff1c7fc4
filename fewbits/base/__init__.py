"""What every stage uses: errors, params, files, threads and model files."""
