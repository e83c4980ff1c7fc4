"""What released files need of methods that were replaced. It only decodes."""
