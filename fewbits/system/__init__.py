"""What any program needs from its machine: files, streams, cores, signals and a console."""
