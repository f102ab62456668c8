"""Which files make a sample, its scale and mask, and reading it."""
